import { existsSync, readFileSync } from "node:fs";
import Ajv from "ajv";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readConfig } from "../../../src/broker/config/read-config.js";
import { ConfigFile } from "../../../src/cli/commands/config/config-file.js";
import { toYamlLines } from "../../../src/cli/commands/config/to-yaml.js";
import { escapeControls } from "../../../src/cli/output/output.js";
import { Findings } from "../../../src/model/config/place.js";
import { stringifyJson } from "../../../src/model/json/json.js";
import { parseJson } from "../../../src/model/json/parse.js";
import { newFile } from "../../support/database.js";
import { spawnBroker, spawnCommand } from "../../support/process.js";
import { fileWith, linesOf, setUp } from "../support.js";

const FILE = `x-careful: &careful
  ordering: key
  maxInFlight: 1e2
policies:
  - { pattern: orders.>, maxAge: forever, maxBytes: 1GiB }
consumers:
  - name: invoicing
    <<: *careful
    topics: orders.>
    filter: payload.id = 12345678901234567890
schedules:
  - name: nightly
    cron: 0 3 * * *
    message: { topic: reports, payload: { country: no, total: 1.10 } }
`;

test("a file is applied, exported and applied again, and a mistake that the broker finds names its line", async () => {
  const { run } = await setUp({ maxInFlight: 1000 });
  const path = fileWith(FILE);
  expect((await run(["apply", path, "--dry-run"])).stdout).toMatch(
    /^\+ policy orders.>\n.*It would make 3 changes.\n$/s,
  );
  expect((await run(["apply", path])).stdout).toContain("Made 3 changes.");
  const { stdout: exported } = await run(["export"]);
  expect(exported).toMatch(/eq: 12345678901234567890\n.*country: "no"\n +total: 1.10\n/s);
  expect((await run(["apply", "-", "--prune"], exported)).stdout).toBe("Nothing to change.\n");

  const { code, stdout, stderr } = await run(["apply", "-"], FILE.replace("1e2", "1e4").replace("0 3", "0 33"));
  expect([code, stdout]).toEqual([1, ""]);
  expect(linesOf(stderr)).toEqual([
    expect.stringMatching(/^tailwater: stdin:3: consumers\[0\].maxInFlight: .*--max-in-flight/),
    expect.stringMatching(/^tailwater: stdin:13: schedules\[0\].cron: .*Nothing was changed.$/),
  ]);
});

test("serve applies a file before it is ready, and a bad one stops the start", async () => {
  const { db } = newFile();
  const serve = (text: string) => spawnCommand(["serve", "--port", "0", "--db", db, "--apply", fileWith(text)]).exited;
  const misspelt = await serve(FILE.replace("topics", "topic"));
  expect([misspelt.code, existsSync(db)]).toEqual([1, false]);
  expect(misspelt.stderr).toMatch(/input:9: .*Did you mean topics\?/);
  expect(await serve(FILE.replace("0 3", "0 33"))).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("input:13: "),
  });

  const { http, output } = await spawnBroker({ db, apply: fileWith(FILE) });
  expect(linesOf(output.stdout).filter((line) => line.includes("invoicing"))).toEqual([
    expect.stringContaining("--apply did putConsumer"),
  ]);
  expect(await http.run("{ consumers { name ordering } }")).toEqual([{ name: "invoicing", ordering: "KEY" }]);
});

test("consumers set gives each setting and takes it away, and pause and resume need a consumer", async () => {
  const { run, json } = await setUp();
  const set = async (flags: string) => (await json("consumers", "set", "c", ...flags.split(" ")))[0];
  const first = await set(
    "--topics a,b.> --from-start --filter key=k --ordering key --ack-timeout 1m --max-attempts 3 --backoff 1s,2m " +
      "--max-in-flight 4 --rate-limit 10/s --delete-when-idle 7d --paused --no-promiscuous --unacked-only",
  );
  const kept = { topics: ["a", "b.>"], ordering: "KEY", ackTimeout: "1m", backoff: ["1s", "2m"], maxInFlight: 4 };
  expect(first).toMatchObject({ ...kept, filter: { path: "key", eq: "k" }, maxAttempts: 3, deleteWhenIdle: "7d" });
  expect(first).toMatchObject({
    rateLimit: { count: 10, per: "1s" },
    paused: true,
    promiscuous: false,
    unackedOnly: true,
  });
  expect((await run(["consumers"])).stdout).toContain("a b.>  (paused)\n");
  expect((await run(["consumers", "resume", "c"])).stdout).toBe("Resumed c.\n");
  const unset = await set("--filter none --max-attempts none --rate-limit none --delete-when-idle never");
  expect(unset).toMatchObject({
    ...kept,
    filter: null,
    maxAttempts: null,
    rateLimit: null,
    deleteWhenIdle: null,
    paused: false,
  });
  expect((await run(["consumers", "pause", "d"])).code).toBe(4);
});

test.each([
  ["policies:\n  - pattern: >\n    maxAge: 7d", /^f:2: A bare > .* Write ">"/],
  ["consumers:\n  - topics: [a, >]", /^f:2: .*in quotes/],
  ["consumers:\n  - topics:\n    - *", /^f:3: .*in quotes/],
  ["schedules:\n  - cron: */5 * * * *", /^f:2: .*in quotes/],
  ["consumers:\n  - topics: [*.created]", /^f:2: .*in quotes/],
  ["policies:\n\t- pattern: a", /^f:2: .*Indent with spaces/],
  ["policies:\n  - pattern: a\n    maxAge:\n", /^f:3: A value is missing/],
  ["policies:\n  - { pattern: a, maxAge }\n", /^f:2: A value is missing/],
  ["policies:\n  - pattern: a\n    pattern: b", /^f:3: .*Keep one/],
  ['{\n\t"policies": [],\n\t"policies": []\n}', /^f:3: .*Keep one/],
  ["policies: []\n---\nconsumers: []", /^f:2: A second document/],
  ["x-a:\n  zip: 01234", /^f:2: YAML reads 01234 as the number 1234/],
  ["x-a: &a\n  b: *a", /^f:2: An anchor cannot be used inside itself/],
  ["x-a: {{ name }}", /^f:1: .*template/],
  ["x-a: !env NAME", /^f:1: .*!env/],
])("%j is refused with its line and its cause", (text, cause) => {
  expect(() => new ConfigFile("f", text)).toThrow(cause);
});

test("any value is read back from an export, and from JSON, as it was", () => {
  const traps = fc.constantFrom(
    "no",
    "1e3",
    "007",
    "<<",
    "null",
    "",
    "a\n",
    " a\n\n b",
    "\u0085\u202e",
    "*",
    ">",
    "__proto__",
  );
  const number = fc.constantFrom("1.10", "-0", "1E400", "12345678901234567890", "1e+21", "1e-7").map(parseJson);
  const text = fc.oneof(traps, fc.string({ unit: "binary" }), fc.string());
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      number,
      fc.jsonValue({ maxDepth: 0 }),
      fc.array(tie("value")),
      fc.dictionary(text, tie("value")),
    ),
  }));
  const property = fc.property(value, (payload) => {
    const json = stringifyJson({ payload });
    const yaml = toYamlLines(parseJson(json)).map(escapeControls).join("\n");
    for (const written of [yaml, json]) expect(stringifyJson(new ConfigFile("f", written).config)).toBe(json);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("the JSON Schema describes the settings, and agrees with the broker", async () => {
  const schema = JSON.parse(readFileSync("dist/config.schema.json", "utf8"));
  expect(schema.properties.consumers.items.properties.ackTimeout.description).toContain("lease");
  const isValid = new Ajv({ strictTypes: false }).compile(schema);
  const consumer = { name: "c", topics: ["t"] };
  for (const [config, expected] of [
    [JSON.parse(stringifyJson(new ConfigFile("f", FILE).config)), true],
    [
      { $schema: "x", consumers: [{ ...consumer, filter: { not: { path: "key", in: ["a"] } }, rateLimit: null }] },
      true,
    ],
    [{ consumers: [{ ...consumer, filter: { not: { pth: "key" } } }] }, false],
    [{ consumers: [{ ...consumer, rateLimit: "10/s", backoff: "1s,5s" }] }, true],
    [{ consumers: [{ ...consumer, rateLimit: "often" }] }, false],
    [{ consumers: [{ ...consumer, paused: "no" }] }, false],
    [{ consumers: [{ ...consumer, maxAttempts: 0 }] }, false],
    [{ consumers: [{ name: "c" }] }, false],
    [{ consumers: { c: consumer } }, false],
    [{ schedules: [{ name: "s", after: "1m", message: { topic: "t" } }] }, false],
    [{ consumer: [] }, false],
    [{}, false],
  ]) {
    const findings = new Findings();
    await readConfig(config, findings);
    expect([isValid(config), findings.mistakes.length === 0], JSON.stringify(config)).toEqual([expected, expected]);
  }
});
