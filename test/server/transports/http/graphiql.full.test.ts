import { expect, test } from "vitest";
import { hasReaders, startBroker } from "../../../support/broker.js";
import { TestClock } from "../../../support/clock.js";
import { newDatabase } from "../../../support/database.js";
import { eventually } from "../../../support/eventually.js";
import { order, startTyped } from "../../../support/features/typed-orders.js";
import { launchChromium } from "../../../support/programs/chromium.js";
import { startGuarded } from "../../../support/tokens.js";

const TABS = ["Subscribe", "Publish", "History"];

/** One browser tab with GraphiQL in it. */
async function openGraphiQL(context, url: string, shown = "Subscribe") {
  const page = await context.newPage();
  await page.goto(url);
  const editor = page.locator(".graphiql-query-editor .view-lines");
  await editor.getByText(shown).waitFor();
  return {
    page,
    tabs: () => page.locator(".graphiql-tab-button").allInnerTexts(),
    result: () => page.locator(".result-window").innerText(),
    play: () => page.getByRole("button", { name: "Execute query" }).click(),
    async changeTo(tab: string) {
      await page.locator(".graphiql-tab-button", { hasText: tab }).click();
      // GraphiQL takes up the tab's operation a moment later, and puts it in the address then.
      await page.waitForURL(({ searchParams }) => searchParams.get("query")?.includes(` ${tab} {`));
    },
  };
}

async function openBrowser(testContext) {
  const browser = await launchChromium(testContext);
  return browser.newContext({ viewport: { width: 1280, height: 720 } });
}

test("GraphiQL's examples work as they say, with no request beyond the broker", {
  timeout: 120_000,
}, async (testContext) => {
  const context = await openBrowser(testContext);
  const { url, broker } = await startBroker();
  const problems = [];
  context.on("weberror", (event) => problems.push(event.error()));
  await context.route(
    ({ origin }) => origin !== url,
    (route) => {
      problems.push(route.request().url());
      return route.abort();
    },
  );

  const first = await openGraphiQL(context, `${url}/graphql`);
  expect(await first.tabs()).toEqual(TABS);
  await first.play();
  await eventually(() => hasReaders(broker)).toBe(true);
  expect(await first.page.getByLabel("Token").isVisible()).toBe(false);

  const second = await openGraphiQL(context, `${url}/graphql`);
  expect(await second.tabs()).toEqual(TABS);
  await second.changeTo("Publish");
  await second.play();
  await eventually(second.result).toMatch(/"publish"/);
  const published = String(await broker.head());

  await first.page.bringToFront();
  await eventually(first.result).toContain(published);

  // The way of someone who stays in one browser tab.
  await first.changeTo("Publish");
  await eventually(() => hasReaders(broker)).toBe(false);
  await first.play();
  await eventually(first.result).toMatch(/"publish"/);
  await first.changeTo("Subscribe");
  await first.play();
  await eventually(first.result).toContain(String(await broker.head()));

  await first.changeTo("History");
  await first.play();
  await eventually(first.result).toMatch(/"history".*teapot.*teapot/s);
  expect(problems).toEqual([]);
});

test("GraphiQL takes a token for HTTP and WebSocket, in its field or in its Headers", {
  timeout: 120_000,
}, async (testContext) => {
  const context = await openBrowser(testContext);
  const { url, as, admin } = await startGuarded();
  const [ann, bob] = await Promise.all(["ann", "bob"].map((user) => as(user, { publish: [">"], subscribe: [">"] })));
  const sockets = () => admin.run("{ connections { user transport } }");
  const { page, play, result, changeTo } = await openGraphiQL(context, `${url}/graphql`);
  await page.getByText("This broker needs a token.").waitFor();

  await page.getByLabel("Token").fill(`Bearer ${ann.token} `);
  await page.getByRole("button", { name: "Use token" }).click();
  await page.getByText("A token is in use.").waitFor();
  await page.locator(".graphiql-query-editor").getByText("Subscribe").waitFor();
  await changeTo("Publish");
  await play();
  await eventually(result).toMatch(/"publish"/);
  await changeTo("Subscribe");
  await play();
  await eventually(result).toContain("teapot");
  expect(await sockets()).toEqual([{ user: "ann", transport: "websocket" }]);

  const typeHeaders = async () => {
    await page.getByRole("button", { name: "Headers" }).click();
    await page.locator(".graphiql-editor-tool .view-lines:visible").click();
    await page.keyboard.insertText(JSON.stringify({ Authorization: `Bearer ${bob.token}` }));
  };
  await changeTo("Publish");
  await typeHeaders();
  await play();
  await eventually(() => admin.run('{ history(topics: [">"]) { messages { owner } } }')).toEqual({
    messages: [{ owner: "ann" }, { owner: "bob" }],
  });
  await changeTo("Subscribe");
  await typeHeaders();
  await play();
  await eventually(sockets).toEqual([{ user: "bob", transport: "websocket" }]);
  expect(await page.evaluate(() => JSON.stringify(localStorage) + location.href)).not.toMatch(/eyJ/);
});

test("a subscription in GraphiQL says that the broker is away, and resumes where it stopped", {
  timeout: 120_000,
}, async (testContext) => {
  const context = await openBrowser(testContext);
  const database = newDatabase();
  const first = await startBroker(database);
  const { page, play, result } = await openGraphiQL(context, `${first.url}/graphql`);
  const publish = ({ http }, payload) =>
    http.run(`mutation { publish(input: { topic: "orders.new", payload: "${payload}" }) { id } }`);
  await play();
  await publish(first, "before");
  await eventually(result).toContain("before");

  await first.stop();
  const notice = page.getByText("The subscription will resume where it stopped.");
  await notice.waitFor();
  const elsewhere = await startBroker(database);
  await publish(elsewhere, "meanwhile");
  await elsewhere.stop();
  await startBroker({ ...database, port: Number(new URL(first.url).port) });
  await eventually(result).toContain("meanwhile");
  await notice.waitFor({ state: "hidden" });
});

test("a subscription in GraphiQL ends when its token expires, and says so", {
  timeout: 120_000,
}, async (testContext) => {
  const context = await openBrowser(testContext);
  const clock = new TestClock();
  const { url, as, broker } = await startGuarded({ clock });
  const { token } = await as("ann", { subscribe: [">"] }, { exp: Math.floor(clock.now() / 1000) + 60 });
  await context.addInitScript((kept) => sessionStorage.setItem("tailwater.token", kept), token);
  const { page, play, result } = await openGraphiQL(context, `${url}/graphql`);
  await play();
  await eventually(() => hasReaders(broker)).toBe(true);

  await clock.advance(120_000);
  await eventually(result).toMatch(/expired.*UNAUTHENTICATED/s);
  await page.getByRole("button", { name: "Execute query" }).waitFor();
  expect(await page.locator("#resuming").innerText()).toBe("");
});

test("a link's ?query= opens in the editor, and runs with the broker's types", {
  timeout: 120_000,
}, async (testContext) => {
  const context = await openBrowser(testContext);
  const { url } = await startTyped({ stored: [order("7", { total: 12.5 })] });
  const query = 'subscription Linked { orderPlaced(lastMessageId: "0") { event { total } } }';
  const { play, result } = await openGraphiQL(context, `${url}/graphql?${new URLSearchParams({ query })}`, "Linked");
  await play();
  await eventually(result).toMatch(/"orderPlaced".*12\.5/s);
});
