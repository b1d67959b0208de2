import fc from "fast-check";
import { expect, test } from "vitest";
import { range } from "../../support/features/consumers.js";
import { startRetention } from "../../support/features/retention.js";
import { check, naiveMatch } from "../../support/properties.js";
import { failure } from "../../support/reading.js";
import { startGuarded } from "../../support/tokens.js";

const TREE = `query ($branch: String, $first: Int, $after: String) {
  topicTree(branch: $branch, first: $first, after: $after) { name topic { name } totals { topicCount messageCount bytes } }
}`;
const FIND = `query ($pattern: String, $contains: String, $closed: Boolean, $first: Int, $after: String) {
  topics(pattern: $pattern, contains: $contains, closed: $closed, first: $first, after: $after) { name }
}`;

const namesOf = (nodes) => nodes.map(({ name }) => name);
const inByteOrder = (names: Iterable<string>) => [...names].sort((a, b) => Buffer.from(a).compare(Buffer.from(b)));

async function withTopics(names: string[]) {
  const started = await startRetention();
  for (let start = 0; start < names.length; start += 1000) {
    await started.client.publishAll(names.slice(start, start + 1000).map((topic) => ({ topic, payload: 10 })));
  }
  return started;
}

async function allOf(client, query: string, variables) {
  const all = [];
  for (;;) {
    const page = await client.run(query, { ...variables, after: all.at(-1)?.name });
    all.push(...page);
    if (page.length < variables.first) return all;
  }
}

test("a level holds topics and branches, and leaves out the broker's own", async () => {
  const { client } = await withTopics(["#", "%", "a", "a-b", "a.b", "a.b", "a.c.d", "a/"]);
  await client.run(`mutation { reply(to: "${await client.run("{ head }")}") { id } }`);

  expect(namesOf(await allOf(client, TREE, { first: 1 }))).toEqual(["#", "%", "a", "a-b", "a.>", "a/"]);
  expect(await client.run(TREE, { branch: "a.>" })).toEqual([
    { name: "a.b", topic: { name: "a.b" }, totals: { topicCount: 1, messageCount: 2, bytes: 4 } },
    { name: "a.c.>", topic: null, totals: { topicCount: 1, messageCount: 1, bytes: 2 } },
  ]);
  expect(await client.run(TREE, { branch: "a.b.>" })).toEqual([]);
});

test("levels and searches agree with a plain reading of the names, at any page size", async () => {
  // Around "." and "/" in byte order, and where UTF-8 and UTF-16 disagree.
  const segment = fc.constantFrom("a", "a!", "a-", "a/", "A", "%", "É", "\uffee", "🐟", "\u{10ffff}");
  const name = fc.array(segment, { minLength: 1, maxLength: 4 }).map((segments) => segments.join("."));
  const names = inByteOrder(new Set(fc.sample(name, { numRuns: 400, seed: 1 })));
  const { client } = await withTopics(names);
  const prefix = fc.array(segment, { maxLength: 2 }).map((segments) => segments.map((each) => `${each}.`).join(""));
  const text = fc.constantFrom("", "a.A", "é", "%", "_", "🐟.", "\0");

  await check(
    fc.asyncProperty(prefix, text, fc.integer({ min: 3, max: 40 }), async (stem, contains, first) => {
      const under = names.filter((each) => each.startsWith(stem));
      const level = new Set(under.map((each) => stem + each.slice(stem.length).replace(/\..*/, ".>")));
      const nodes = await allOf(client, TREE, { branch: `${stem}>`, first });
      expect(nodes.map(({ name, totals }) => [name, totals.topicCount])).toEqual(
        [...level].map((node) => [node, names.filter((each) => naiveMatch(node, each)).length]),
      );
      expect(namesOf(await allOf(client, FIND, { pattern: `${stem}>`, contains, first }))).toEqual(
        under.filter((each) => each.toLowerCase().includes(contains.toLowerCase())),
      );
    }),
    40,
  );
});

test("searches and totals go on across many steps", async () => {
  const { client, closeTopic } = await withTopics([...range(1000, 4999).map((n) => `jobs.${n}`), "z"]);
  await closeTopic("jobs.4998");

  expect((await client.run(TREE))[0].totals).toEqual({ topicCount: 4000, messageCount: 4000, bytes: 8000 });
  expect(namesOf(await client.run(FIND, { contains: "999" }))).toEqual([1, 2, 3, 4].map((n) => `jobs.${n}999`));
  expect(namesOf(await client.run(FIND, { closed: true }))).toEqual(["jobs.4998"]);
  expect(await client.run(FIND, { pattern: "z", contains: "y" })).toEqual([]);
});

test("policy gives what a pattern inherits", async () => {
  const { client } = await startRetention({ pattern: "a.>", maxAge: "1h" });
  expect(await client.run('{ policy(pattern: "a.b.>") { pattern maxAge } }')).toEqual({ pattern: "a.>", maxAge: "1h" });
  expect(await client.run('{ policy(pattern: "b") { pattern maxAge } }')).toEqual({ pattern: ">", maxAge: "24h" });
});

test("what is not a branch, or lies beyond the token's grant, is refused", async () => {
  const client = (await (await startGuarded()).as("ann", { subscribe: ["a.>"] })).connect();
  expect(await client.run(TREE, { branch: "a.>" })).toEqual([]);
  for (const variables of [{ branch: "a.b" }, { branch: "a.*.>" }, { branch: "a.>", after: "a.*" }]) {
    await expect(client.run(TREE, variables)).rejects.toMatchObject(failure("BAD_USER_INPUT", /not a branch/));
  }
  await expect(client.run(TREE, { branch: "a.>", first: 0 })).rejects.toMatchObject(failure("BAD_USER_INPUT", /first/));
  await expect(client.run(TREE)).rejects.toMatchObject(failure("FORBIDDEN", /subscribe/));
  await expect(client.run('{ policy(pattern: "b") { maxAge } }')).rejects.toMatchObject(failure("FORBIDDEN", /"b"/));
});
