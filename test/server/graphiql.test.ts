import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { startBroker } from "../support/broker.js";
import { findOnPath } from "../support/tools.js";

const executablePath = findOnPath("chromium", "chromium-browser", "google-chrome");
const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
const TABS = ["Subscribe", "Publish", "History"];
const eventually = (read) => expect.poll(read, { timeout: 30_000 });

/** One browser tab with GraphiQL in it. */
async function openGraphiQL(context, url: string) {
  const page = await context.newPage();
  await page.goto(url);
  const editor = page.locator(".graphiql-query-editor .view-lines");
  await editor.getByText("Subscribe").waitFor();
  return {
    page,
    tabs: () => page.locator(".graphiql-tab-button").allInnerTexts(),
    result: () => page.locator(".result-window").innerText(),
    play: () => page.getByRole("button", { name: "Execute query" }).click(),
    async changeTo(tab: string) {
      await page.locator(".graphiql-tab-button", { hasText: tab }).click();
      // GraphiQL takes up the tab's operation a moment later, and puts it in the address then.
      await page.waitForURL(({ searchParams }) => searchParams.get("query")?.includes(` ${tab} {`));
    },
  };
}

test("GraphiQL's examples work as they say, with no request beyond the broker", { timeout: 120_000 }, async ({
  skip,
}) => {
  if (executablePath === undefined) {
    if (process.env.CI === "true") throw new Error("CI must test GraphiQL, and there is no chromium on PATH.");
    process.stderr.write("\nSKIPPED the GraphiQL test: there is no chromium on PATH.\n");
    skip("there is no chromium on PATH");
  }
  const { url, broker } = await startBroker();
  const browser = await chromium.launch({ executablePath, args: QUIET });
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
  const problems = [];
  context.on("weberror", (event) => problems.push(event.error()));
  await context.route(
    ({ origin }) => origin !== url,
    (route) => {
      problems.push(route.request().url());
      return route.abort();
    },
  );

  const first = await openGraphiQL(context, url);
  expect(await first.tabs()).toEqual(TABS);
  await first.play();
  await eventually(() => broker.hasReaders).toBe(true);

  const second = await openGraphiQL(context, url);
  expect(await second.tabs()).toEqual(TABS);
  await second.changeTo("Publish");
  await second.play();
  await eventually(second.result).toMatch(/"publish"/);
  const published = String(await broker.head());

  await first.page.bringToFront();
  await eventually(first.result).toContain(published);

  // The way of someone who stays in one browser tab.
  await first.changeTo("Publish");
  await eventually(() => broker.hasReaders).toBe(false);
  await first.play();
  await eventually(first.result).toMatch(/"publish"/);
  await first.changeTo("Subscribe");
  await first.play();
  await eventually(first.result).toContain(String(await broker.head()));

  await first.changeTo("History");
  await first.play();
  await eventually(first.result).toMatch(/"history".*teapot.*teapot/s);
  expect(problems).toEqual([]);
});
