import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { httpClient, webSocketClient } from "../support/clients.js";
import { newFolder } from "../support/database.js";
import { announcedUrl, spawnProgram } from "../support/process.js";
import { ROOT, run } from "./support.js";

async function install(specifier: string) {
  const folder = newFolder();
  writeFileSync(join(folder, "package.json"), '{ "private": true }');
  await run(folder, "npm", "install", specifier);
  return folder;
}

async function expectMainJob(cwd: string, command: string[]) {
  const start = async () => {
    const broker = spawnProgram([...command, "--port", "0"], { cwd, detached: true });
    return { ...broker, url: await announcedUrl(broker) };
  };
  const first = await start();
  const stored = await httpClient(first.url).publish({ topic: "orders.created" });
  const page = await fetch(`${first.url}/graphql`, { headers: { accept: "text/html" } });
  expect(await page.text()).toContain("subscription Subscribe");
  // This resolves only once the broker itself has gone, since it shares npm's stdout.
  await first.kill("SIGTERM");

  const { url } = await start();
  const inbox = webSocketClient(url).subscribe('subscription { messages(topics: [">"], lastMessageId: "0") { id } }');
  expect(await inbox.next()).toEqual({ id: stored });
  const live = await httpClient(url).publish({ topic: "orders.paid" });
  expect(await inbox.next()).toEqual({ id: live });
}

test("installed from npm pack, npx tailwater serve does the main job", async () => {
  const folder = newFolder();
  const tarball = (await run(ROOT, "npm", "pack", "--pack-destination", folder)).split("\n").at(-1);
  const project = await install(join(folder, tarball));
  await expectMainJob(project, ["npx", "--no", "tailwater", "serve"]);
  expect(readdirSync(join(project, "node_modules/tailwater"))).toEqual(
    expect.arrayContaining(["CHANGELOG.md", "LICENSE", "README.md", "SECURITY.md"]),
  );
});

// These two see what is committed, and not the working tree.
test("installed from a git URL, npx tailwater serve does the main job", async () => {
  const commit = await run(ROOT, "git", "rev-parse", "HEAD");
  await expectMainJob(await install(`git+${pathToFileURL(ROOT)}#${commit}`), ["npx", "--no", "tailwater", "serve"]);
});

test("in a fresh clone npm start does the main job, and changes no tracked file", async () => {
  const folder = newFolder();
  await run(folder, "git", "clone", ROOT, ".");
  await expectMainJob(folder, ["npm", "start", "--"]);
  expect(await run(folder, "git", "status", "--porcelain")).toBe("");
});
