import { expect, test } from "vitest";
import { startBroker } from "../support/broker.js";
import { eventually } from "../support/eventually.js";
import { openConsole } from "./support.js";

/** Runs in the page. Short timers wait for `runHeldTimers`, so that a test can choose the worst moment for them. */
function holdTimers() {
  const held = new Map();
  const { setTimeout: start, clearTimeout: cancel } = window;
  let lastId = 0;
  window.setTimeout = (run, ms, ...rest) => {
    if (!(ms >= 100 && ms <= 200)) return start(run, ms, ...rest);
    held.set(--lastId, run);
    return lastId;
  };
  window.clearTimeout = (id) => (id < 0 ? held.delete(id) : cancel(id));
  window.runHeldTimers = () => {
    const due = [...held.values()];
    held.clear();
    for (const run of due) run();
  };
}

/** Runs in the page. The timers fall due when the address has moved, and before `hashchange` says so. */
function runTimersAtNextMove() {
  addEventListener("popstate", () => runHeldTimers(), { once: true });
}

async function openHeld(context, fragment) {
  const { url } = await startBroker();
  const opened = await openConsole(context, `${url}/${fragment}`);
  await opened.page.getByRole("navigation").waitFor();
  await opened.page.evaluate(holdTimers);
  const { page } = opened;
  return {
    ...opened,
    address: () => page.evaluate(() => location.hash),
    heading: () => page.getByRole("heading", { level: 1 }).innerText(),
  };
}

test("a late rewrite of the address does not undo Back", async (context) => {
  const { page, field, goTo, address, heading } = await openHeld(context, "#/tail?publish=a");
  await field("Topic").fill("b");
  await goTo("Topics");
  await eventually(heading).toBe("Topics");
  await page.evaluate(runTimersAtNextMove);
  await page.goBack();
  expect(await address()).toBe("#/tail?publish=b");
  expect(await field("Topic").inputValue()).toBe("b");
});

test("a search that is still being typed does not undo a link", async (context) => {
  const { page, field, goTo, address, heading } = await openHeld(context, "#/topics");
  await field("Search topics").fill("orders");
  await page.evaluate(runTimersAtNextMove);
  await goTo("Consumers");
  expect(await address()).toBe("#/consumers");
  await eventually(heading).toBe("Consumers");
});

test.for([
  ["a link", ({ goTo }) => goTo("Topics")],
  [
    "a new query",
    ({ field }) =>
      field("Topics")
        .fill("x")
        .then(() => field("Topics").press("Enter")),
  ],
])("Back shows all that was typed just before %s", async ([, leave], context) => {
  const opened = await openHeld(context, "#/tail?publish=a");
  const { page, field, address } = opened;
  await field("Topic").fill("b");
  await field("Topic").fill("bc");
  await leave(opened);
  await page.goBack();
  expect(await address()).toBe("#/tail?publish=bc");
  await eventually(() => field("Topic").inputValue()).toBe("bc");
});
