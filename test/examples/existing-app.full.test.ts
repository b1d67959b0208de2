import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { httpClient } from "../support/clients.js";
import { startOwnServer } from "../support/embedded.js";
import { eventually } from "../support/eventually.js";
import { startProxy } from "../support/network/proxy.js";
import { launchChromium } from "../support/programs/chromium.js";
import { runExample, serveExample } from "./programs.js";

const PLACE = 'mutation ($number: Int!) { placeOrder(number: $number, dish: "soup") { number } }';

test.for([
  ["before", [3, 4, 6, 7, 8], "Live, 4 received, 5 missed"],
  ["after", [], "Live, 9 received, 0 missed"],
])("%s: through a cut link and a killed server, the page misses the orders %j", async (row, context) => {
  const [version, missed, status] = row;
  const server = await serveExample(`existing-app/${version}.js`);
  const proxy = await startProxy(server.url);
  const refusing = await startOwnServer((_, response) => response.writeHead(503).end());
  const browser = await launchChromium(context);
  const page = await browser.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error));

  const place = async (...numbers: number[]) => {
    for (const number of numbers) await httpClient(server.url).run(PLACE, { number });
  };
  // Nothing tells the page when its subscription has started, so this order is placed until it shows.
  const placeUntilShown = (number: number) =>
    eventually(async () => {
      await place(number);
      return page.getByText(`${number} soup`).count();
    }).toBe(1);
  /** Keeps the page away from the server while `meanwhile` runs. */
  const whileAway = async (interrupt, meanwhile) => {
    proxy.retarget(refusing.url);
    await interrupt();
    await page.getByText("Reconnecting").waitFor();
    await meanwhile();
    proxy.retarget(server.url);
    await page.getByText("Live").waitFor();
  };

  await page.goto(proxy.url);
  await page.getByText("Live").waitFor();
  await placeUntilShown(1);
  await placeUntilShown(2);
  await whileAway(
    () => page.getByRole("button", { name: "Cut the link" }).click(),
    () => place(3, 4),
  );
  await placeUntilShown(5);
  // Order 6 is taken by the process that is killed, and 7 and 8 by the next.
  await whileAway(proxy.cut, async () => {
    await place(6);
    await server.kill();
    await server.respawn();
    await place(7, 8);
  });
  await placeUntilShown(9);

  expect((await page.locator(".missed b").allTextContents()).map(Number)).toEqual(missed);
  expect(await page.getByRole("status").textContent()).toBe(status);
  expect(problems).toEqual([]);
});

test("the README shows every line in which the two servers differ", () => {
  const linesOf = (file: string) => readFileSync(`examples/existing-app/${file}`, "utf8").split("\n");
  const [before, after] = [linesOf("before.js"), linesOf("after.js")];
  const marked = (mark: string) =>
    linesOf("README.md").flatMap((line) => (line[0] === mark && line[1] !== " " ? [line.slice(1)] : []));
  expect(marked("-")).toEqual(before.filter((line) => !after.includes(line)));
  expect(marked("+")).toEqual(after.filter((line) => !before.includes(line)));
});

test("the customers skip no number when the server restarts", async () => {
  const server = await serveExample("existing-app/before.js");
  const customers = runExample("existing-app/customers.js", [server.url]);
  await customers.lines.next();
  await server.kill();
  await eventually(() => customers.output.stderr).toContain("Trying again");
  const count = customers.lines.items.length;
  await server.respawn();
  const lines = await customers.lines.until((taken) => taken.length > count);
  expect(lines).toEqual(lines.map((_, index) => `${new URL(server.url).host} took order ${index + 1}`));
});
