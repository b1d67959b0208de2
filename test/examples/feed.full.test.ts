import { once } from "node:events";
import { expect, test } from "vitest";
import { connect, inputs, upTo } from "../client/support.js";
import { spawnBroker, spawnProgram } from "../support/process.js";
import { launchChromium } from "../support/programs/chromium.js";

test("the feed shows each of 1,000 replayed messages once, and goes on across a restart", async (context) => {
  const broker = await spawnBroker();
  const client = connect(broker.url);
  const replayed = upTo(1000).map((n) => `Message ${n}`);
  await client.publishBatch(inputs(replayed, "feed"));
  const env = { ...process.env, TAILWATER_URL: broker.url, PORT: "0" };
  const site = spawnProgram([process.execPath, "examples/feed/serve.js"], { env, detached: true });
  const [url] = /http:\S+/.exec((await once(site.child.stdout, "data"))[0]);

  const browser = await launchChromium(context);
  const page = await browser.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error));
  const shown = async () => (await page.locator("li span").allTextContents()).reverse();
  await page.goto(url);
  await page.getByText("Message 999").waitFor();
  expect(await shown()).toEqual(replayed);

  await broker.kill();
  await page.getByText("Reconnecting").waitFor();
  await broker.respawn();
  await client.publish({ topic: "feed", payload: "After the restart" });
  await page.getByLabel("Message").fill("From the page");
  await page.getByRole("button", { name: "Send" }).click();
  await page.locator("li", { hasText: "From the page" }).waitFor();
  expect(await shown()).toEqual([...replayed, "After the restart", "From the page"]);
  expect(await page.getByRole("status").textContent()).toBe("Live, 1002 shown");
  expect(problems).toEqual([]);
});
