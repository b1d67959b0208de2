import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually } from "../support/eventually.js";
import { launchChromium } from "../support/programs/chromium.js";
import { findOnPath, requireTool } from "../support/tools.js";
import { runExample, runProgram, serveExample } from "./programs.js";

async function setUp() {
  const server = await serveExample("pipeline-status/server.js");
  const run = async (...args: string[]) =>
    (await runExample("pipeline-status/run.js", args, { TAILWATER_URL: server.url }).exited).code;
  expect(await run("dev", "build", "true")).toBe(0);
  const between = new Date().toISOString();
  expect(await run("dev", "deploy", "true", "exit 3", "echo never")).toBe(1);
  return { server, run, between };
}

const summary = (json: string) => {
  const { name, status } = JSON.parse(json).payload;
  return `${name} ${status}`;
};

test("curl reads a stretch of the past, and follows a group live", async (context) => {
  requireTool(context, "curl", findOnPath("curl"));
  const { server, run, between } = await setUp();
  const curl = (query: string) => runProgram(["curl", "-N", `${server.url}/events?${query}`]);
  const read = async (query: string) => (await curl(query).exited).stdout.trim().split("\n").map(summary);
  const readme = readFileSync("examples/pipeline-status/README.md", "utf8");
  const [failures, live] = [...readme.matchAll(/^curl -N '.*\?(.*)'$/gm)].map(([, query]) => query);

  expect(await read(failures)).toEqual(["deploy failed"]);
  expect(await read(`until=${between}`)).toEqual(["build running", "build passed"]);
  expect(await read(`since=${between}`)).toEqual(["deploy running", "deploy running", "deploy failed"]);

  const { lines } = curl(live);
  await lines.until((all) => all.some((line) => line.startsWith("id: ")));
  await run("ops", "backup", "true");
  await run("dev", "lint", "true");
  await lines.until((all) => all.some((line) => line.includes("passed")));
  const events = lines.items.filter((line) => line.startsWith("data: ")).map((line) => summary(line.slice(6)));
  expect(events).toEqual(["lint running", "lint passed"]);
});

test("the page shows each event once across a kill, and takes since, until and a filter", {
  timeout: 120_000,
}, async (context) => {
  const { server, run, between } = await setUp();
  const browser = await launchChromium(context);
  const page = await browser.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error));
  const state = () => page.getByRole("status").textContent();
  const shown = () =>
    page.$$eval("tbody tr", (rows) =>
      rows.map(({ cells }) => `${cells[1].textContent} ${cells[3].textContent}`).reverse(),
    );
  const show = async (fields) => {
    await page.goto(server.url);
    for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).fill(value);
    await page.getByRole("button", { name: "Show" }).click();
    await page.waitForURL(/since=/);
  };

  await show({ Since: between, Filter: "payload.status!=running" });
  await eventually(shown).toEqual(["dev/deploy failed"]);
  await server.kill();
  await eventually(state).toBe("Reconnecting");
  const whileAway = run("dev", "<i", "true");
  await server.respawn();
  await whileAway;
  await eventually(shown).toEqual(["dev/deploy failed", "dev/<i passed"]);
  expect(await state()).toBe("Live");

  await show({ Until: between });
  await eventually(state).toBe("Finished");
  expect(await shown()).toEqual(["dev/build running", "dev/build passed"]);

  await show({ Since: "1h", Until: "+1s", Filter: "payload.status=failed" });
  await eventually(state).toBe("Finished");
  expect(await shown()).toEqual(["dev/deploy failed"]);

  await show({ Since: "the other day" });
  await eventually(state).toContain("the other day");
  expect(problems).toEqual([]);
});
