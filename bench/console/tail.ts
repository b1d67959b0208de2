import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { publish, summary } from "./calls.js";

const PER_SECOND = 5000;
const BATCH = 50;
const ROUNDS = 4;
const ROUND_MS = 10_000;

/** From each key's press to the frame after it. */
const WATCH_KEYS = `window.delays = [];
  addEventListener("keydown", ({ timeStamp }) =>
    requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp))))`;
const TOP_ROW_AGE = 'Date.now() - JSON.parse(document.querySelector(".row .payload").textContent).at';

/** Types into the filter while the tail is live under load. */
export async function measureTail(page: Page, url: URL): Promise<void> {
  await page.goto(`${url.origin}/#/tail`);
  await page.getByText("No messages yet").waitFor();
  await page.evaluate(WATCH_KEYS);
  await page.getByLabel("Filter").focus();
  const devTools = await page.context().newCDPSession(page);

  let stored = 0;
  let isOver = false;
  const load = async (): Promise<void> => {
    const start = performance.now();
    const sending = new Set<Promise<void>>();
    for (let sent = 0; !isOver; sent += BATCH) {
      const early = start + (1000 * sent) / PER_SECOND - performance.now();
      if (early > 0) await sleep(early);
      if (sending.size >= 32) await Promise.race(sending);
      const payload = { at: Date.now(), text: "x".repeat(180) };
      const batch = publish(url, BATCH, (index) => ({ topic: `load.${index}`, key: `k${sent}`, payload })).then(() => {
        stored += BATCH;
        sending.delete(batch);
      });
      sending.add(batch);
    }
    await Promise.all(sending);
  };
  const loading = load();

  for (let round = 1; round <= ROUNDS; round++) {
    const [start, storedBefore] = [performance.now(), stored];
    while (performance.now() - start < ROUND_MS) await page.keyboard.press("a").then(() => sleep(200));
    const rate = (1000 * (stored - storedBefore)) / (performance.now() - start);
    const ageMs = await page.evaluate(TOP_ROW_AGE);
    const delays = await page.evaluate<number[]>("delays.splice(0)");
    await devTools.send("HeapProfiler.collectGarbage");
    const heapMiB = (await devTools.send("Runtime.getHeapUsage")).usedSize / 2 ** 20;
    console.log(
      `${rate.toFixed(0)} a second. Key to frame: ${summary(delays)}. Top row ${ageMs} ms old. Heap ${heapMiB.toFixed(1)} MiB.`,
    );
  }
  isOver = true;
  await loading;
}
