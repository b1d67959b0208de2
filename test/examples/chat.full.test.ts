import { expect, test } from "vitest";
import { collect, connect, statesOf, upTo } from "../client/support.js";
import { eventually } from "../support/eventually.js";
import { codeOf } from "../support/features/application.js";
import { launchChromium } from "../support/programs/chromium.js";
import { serveExample } from "./programs.js";

async function signIn(url: string, user: string) {
  const token = await (await fetch(`${url}/sign_in/${user}`, { method: "POST" })).text();
  const post = async (path: string) =>
    (await fetch(url + path, { method: "POST", headers: { authorization: `Bearer ${token}` } })).status;
  return { post, client: connect(`${url}/broker`, { token }) };
}

test("a join and a ban take effect on the socket that the user has, and in that room alone", async () => {
  const { url } = await serveExample("chat/server.js");
  const [ann, bob] = [await signIn(url, "ann"), await signIn(url, "bob")];
  const attempts = () =>
    Promise.all(
      [bob.client.history("rooms.a"), bob.client.members("rooms.a"), bob.client.publish({ topic: "rooms.a" })].map(
        codeOf,
      ),
    );
  await ann.post("/join/a");
  expect(await attempts()).toEqual(Array(3).fill("FORBIDDEN"));
  const states = statesOf(bob.client);

  await Promise.all([bob.post("/join/a"), bob.post("/join/b")]);
  expect(await attempts()).toEqual(Array(3).fill("allowed"));
  expect(await codeOf(bob.client.history("rooms.*"))).toBe("FORBIDDEN");
  const [inA, inB] = ["rooms.a", "rooms.b"].map((topic) =>
    collect(bob.client.subscribe(topic, { lastMessageId: "0" })),
  );
  const members = collect(bob.client.watchMembers("rooms.a"));
  await Promise.all([inA.next(), members.next()]);
  expect(await ann.client.members("rooms.a")).toEqual(["bob"]);

  expect([await bob.post("/ban/a/ann"), await ann.post("/ban/a/bob"), await bob.post("/join/a")]).toEqual([
    403, 200, 403,
  ]);
  await ann.client.publish({ topic: "rooms.a", payload: "After the ban" });
  for (const stream of [inA, members]) expect(await stream.ended()).toMatchObject({ code: "FORBIDDEN" });
  expect(inA.items).not.toContain("After the ban");
  expect(await attempts()).toEqual(Array(3).fill("FORBIDDEN"));
  await bob.client.publish({ topic: "rooms.b", payload: "Still here" });
  expect(await inB.next()).toBe("Still here");
  expect(states.items.filter(({ status }) => status !== "connected")).toEqual([]);
});

test("the page scrolls back, shows who is here, and bans", { timeout: 120_000 }, async (context) => {
  const { url } = await serveExample("chat/server.js");
  const { post, client } = await signIn(url, "ann");
  await post("/join/general");
  await client.publishBatch(upTo(25).map((n) => ({ topic: "rooms.general", payload: `Line ${n}` })));
  const lines = upTo(25).map((n) => `ann Line ${n}`);
  const browser = await launchChromium(context);
  const problems = [];
  const press = (page, name: string) => page.getByRole("button", { name }).click();
  const texts = (page, selector: string) => () => page.locator(selector).allTextContents();
  async function join(user: string) {
    const page = await browser.newPage();
    page.on("pageerror", (error) => problems.push(error));
    await page.goto(url);
    await page.getByLabel("Name").fill(user);
    await press(page, "Join");
    return page;
  }

  const [ann, bob] = await Promise.all([join("ann"), join("bob")]);
  await eventually(texts(bob, "#messages li")).toEqual(lines.slice(5));
  await press(bob, "Earlier messages");
  await bob.getByLabel("Message").fill("<i>Hello");
  await press(bob, "Send");
  await eventually(texts(bob, "#messages li")).toEqual([...lines, "bob <i>Hello"]);
  await eventually(texts(ann, "#messages li")).toContain("bob <i>Hello");
  await client.publish({ topic: "rooms.general", payload: { toString: 1 } });
  await eventually(texts(bob, "#messages li")).toContain('ann {"toString":1}');
  await eventually(texts(ann, "#members span")).toEqual(["ann", "bob"]);

  await press(ann, "Ban");
  await eventually(texts(bob, "[role=alert]")).toEqual(["You have been banned from this room."]);
  expect(problems).toEqual([]);
});
