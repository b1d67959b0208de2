// Measures the console in Chromium, against the built broker: npx tsx bench/console/main.ts [PATH_OF_CHROMIUM]
import { join } from "node:path";
import { chromium } from "playwright-core";
import { describeMachine } from "../machine.js";
import { makeTempDirectory } from "../servers/leftovers.js";
import { startTailwaterNode } from "../servers/tailwater.js";
import { measureTail } from "./tail.js";
import { measureTree } from "./tree.js";

const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

console.log(describeMachine());
const browser = await chromium.launch({ executablePath: process.argv[2] ?? "/usr/bin/chromium", args: QUIET });
try {
  for (const measure of [measureTree, measureTail]) {
    const directory = makeTempDirectory();
    const server = await startTailwaterNode(["--db", join(directory.path, "console.db")], {});
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    try {
      await measure(page, server.urls[0] as URL);
    } finally {
      await page.close();
      await server.stop().finally(directory.remove);
    }
  }
} finally {
  await browser.close();
}
