import type { Page } from "playwright-core";
import { call, publish, summary, timed } from "./calls.js";

const TOPICS = 100_000;
const RUNS = 7;
const LEVEL = "name totals { topicCount messageCount bytes }";

const QUERIES = {
  "the root, with totals": `{ topicTree { ${LEVEL} } }`,
  "100 of the flat topics": `{ topicTree(branch: "flat.>", after: "flat.5") { ${LEVEL} } }`,
  "a deep branch, with totals": `{ topicTree(branch: "deep.>") { ${LEVEL} } }`,
  "a search that finds nothing": '{ topics(contains: "absent") { name } }',
};

/** With 100,000 topics under one parent, and as many again five levels deep. */
export async function measureTree(page: Page, url: URL): Promise<void> {
  for (let from = 0; from < TOPICS; from += 1000) {
    await publish(url, 1000, (index) => ({ topic: `flat.${from + index}` }));
    await publish(url, 1000, (index) => ({ topic: `deep.${[...String(from + index).padStart(5, "0")].join(".")}` }));
  }

  for (const [label, query] of Object.entries(QUERIES)) {
    const [own, others]: [number[], number[]] = [[], []];
    const asking = (async () => {
      while (own.length < RUNS) own.push(await timed(() => call(url, query)));
    })();
    const bystander = (async () => {
      while (own.length < RUNS) others.push(await timed(() => call(url, "{ head }")));
    })();
    await Promise.all([asking, bystander]);
    console.log(`${label}: ${summary(own)}. Another client meanwhile: ${summary(others)}.`);
  }

  const row = (name: string | RegExp) => page.getByRole("treeitem", { name }).first();
  const steps = {
    "load the page and its tree": () => page.goto(`${url.origin}/#/topics`).then(() => row("flat").waitFor()),
    "open the flat branch": () =>
      row("flat")
        .click()
        .then(() => row(/^1000 /).waitFor()),
    "search for the last topic": () =>
      page
        .getByRole("searchbox")
        .fill("t.99999")
        .then(() => row("flat.99999").waitFor()),
  };
  for (const [label, step] of Object.entries(steps)) console.log(`${label}: ${(await timed(step)).toFixed(0)} ms`);
}
