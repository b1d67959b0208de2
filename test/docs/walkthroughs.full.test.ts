/*
 * Follows the README and the tutorial as a reader would, in one shell that lasts for the whole page. Their blocks are
 * those of runner.ts, and one more: ```text page is what the browser comes to show, with no reload.
 */

import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { webSocketClient } from "../support/clients.js";
import { newFolder } from "../support/database.js";
import { eventually } from "../support/eventually.js";
import { spawnProgram } from "../support/process.js";
import { launchChromium } from "../support/programs/chromium.js";
import { freePort } from "../support/programs/daemons.js";
import { findOnPath, requireTool } from "../support/tools.js";
import { blocksIn, comparable, isFile, runOperation } from "./runner.js";

test("the README's subscriber carries on through a killed broker", async (context) => {
  requireTool(context, "curl", findOnPath("curl"));
  const { blocks, follow } = await openTerminal("README.md");
  expect(blocks.map(({ code }) => code).join("")).toContain("kill -9");
  for (const block of blocks) await follow(block);
});

test("the tutorial works from its first step to its last", { timeout: 180_000 }, async (context) => {
  requireTool(context, "curl", findOnPath("curl"));
  const { blocks, follow, brokerUrl, siteUrl, shell } = await openTerminal("docs/tutorial.md");
  const browser = await launchChromium(context);
  const page = await browser.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error));

  for (const block of blocks.slice(0, -1)) {
    if (block.mode !== "page") await follow(block);
    else {
      if (page.url() === "about:blank") await page.goto(siteUrl);
      await eventually(async () => linesOf(await page.innerText("body"))).toEqual(linesOf(block.code));
    }
  }
  await page.goto(`${brokerUrl}/#/consumers?name=invoicing`);
  await eventually(() => page.innerText("body")).toContain("Order 5 has no total");
  expect(problems).toEqual([]);

  // The shell's pipes close only once the last step has ended every background job.
  await follow(blocks.at(-1));
  shell.child.stdin.end();
  expect(await shell.exited).toMatchObject({ code: 0 });
});

/** A shell in a stand-in for a built clone, and the page's blocks with free ports in place of 4000 and 8000. */
async function openTerminal(path: string) {
  let folder = newFolder();
  for (const name of ["package.json", "dist"]) symlinkSync(resolve(name), join(folder, name));
  const ports = { 4000: await freePort(), 8000: await freePort() };
  const brokerUrl = `http://127.0.0.1:${ports[4000]}`;
  const env = { ...process.env, TAILWATER_PORT: String(ports[4000]), TAILWATER_URL: brokerUrl };
  const shell = spawnProgram(["bash", "-O", "expand_aliases"], { cwd: folder, env, detached: true });
  const markdown = readFileSync(path, "utf8").replace(/\b[48]000\b/g, (port) => ports[port]);

  async function follow(block) {
    if (isFile(block)) return writeFileSync(join(folder, block.mode), block.code);
    if (block.language === "graphql") {
      const results = await runOperation({ ...block, where: `Line ${block.line}` }, webSocketClient(brokerUrl));
      return expect(results.map(comparable)).toEqual(block.outputs.map(comparable));
    }
    const from = shell.output.stdout.length;
    const printed = () => shell.output.stdout.slice(from);
    shell.child.stdin.write(`${block.code}printf '\\n[status %s in %s]\\n' $? "$PWD"\n`);
    const ending = /^\[status (\d+) in (.*)\]$/m;
    await eventually(printed).toMatch(ending);
    const [, status, directory] = ending.exec(printed());
    expect(status, `The block at line ${block.line}: ${shell.output.stderr}`).toBe("0");
    folder = directory;

    if (block.code.includes("tailwater serve")) await eventually(printed).toContain(brokerUrl);
    if (block.outputs.length === 0) return;
    // The broker shares the terminal, and logs each administrative act.
    const isAct = (line: string) => /^\{"level":"info".*"act":/.test(line);
    const results = () =>
      linesOf(printed().replace(ending, ""))
        .filter((line) => !isAct(line))
        .map(comparable);
    await eventually(results).toEqual(block.outputs.map(comparable));
  }

  const blocks = blocksIn(markdown).filter(({ mode }) => mode !== "skip");
  return { blocks, follow, brokerUrl, siteUrl: `http://127.0.0.1:${ports[8000]}`, shell };
}

const linesOf = (text: string) => text.split("\n").filter((line) => line !== "");
