import { readFileSync } from "node:fs";
import { ApolloClient, gql, InMemoryCache } from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import ts from "typescript";
import { expect, onTestFinished, test, vi } from "vitest";
import WebSocket from "ws";
import { connect } from "../../client/support.js";
import { KEEP_RETRYING, webSocketClient } from "../../support/clients.js";
import { eventually } from "../../support/eventually.js";
import { distinctThrough } from "../../support/features/own-schema.js";
import { Inbox } from "../../support/inbox.js";
import { startProxy } from "../../support/network/proxy.js";
import { announcedUrl, spawnBroker, spawnProgram } from "../../support/process.js";

const PRICES = "subscription { priceChanged(above: 0) }";

/** Runs the guide's recipe for this server, on a free port. */
async function spawnApplication(name, brokerUrl) {
  const guide = readFileSync("docs/guides/own-schema.md", "utf8");
  const [, recipe] = new RegExp(`### ${name}\n.*?\`\`\`[^\n]*\n(.*?)\`\`\``, "s").exec(guide);
  const compilerOptions = { target: "es2022", module: "esnext", experimentalDecorators: true };
  const source = recipe.replace("http://127.0.0.1:4000", brokerUrl).replace("listen(3000", "listen(0");
  const code = ts.transpileModule(source, { compilerOptions }).outputText;
  const program = spawnProgram([process.execPath, "--input-type=module", "-e", code]);
  return { ...program, url: await announcedUrl(program) };
}

function subscribeWithApollo(url) {
  // Apollo reads it when a subscription fails, and Node 20 has none.
  vi.stubGlobal("WebSocket", WebSocket);
  onTestFinished(() => void vi.unstubAllGlobals());
  const link = new GraphQLWsLink(webSocketClient(url, KEEP_RETRYING).client);
  const inbox = new Inbox();
  new ApolloClient({ link, cache: new InMemoryCache() })
    .subscribe({ query: gql(PRICES), fetchPolicy: "no-cache" })
    .subscribe(({ data, error }) => (error ? inbox.finish(error.errors) : inbox.push(data.priceChanged)));
  return inbox;
}

test.each(["GraphQL Yoga", "Apollo Server", "NestJS"])(
  "on %s, stock clients lose nothing to a cut link, a killed application or a killed broker, and hear of a gap",
  { timeout: 180_000 },
  async (name) => {
    const broker = await spawnBroker();
    const client = connect(broker.url);
    const publish = (...numbers) =>
      client.publishBatch(numbers.map((n) => ({ topic: "priceChanged", payload: { priceChanged: n } })));
    const [first, second] = await Promise.all([0, 1].map(() => spawnApplication(name, broker.url)));
    const proxy = await startProxy(first.url);
    const inboxes = [subscribeWithApollo(proxy.url), webSocketClient(proxy.url, KEEP_RETRYING).subscribe(PRICES)];
    const through = (last) => Promise.all(inboxes.map((inbox) => distinctThrough(inbox, last)));
    const swallow = () => {
      for (const link of proxy.links.items) link.swallow();
    };
    // The protocol does not say when a subscription has started, but a result does.
    await eventually(() => publish(1).then(() => inboxes.every(({ items }) => items.length > 0))).toBe(true);

    swallow();
    await publish(2, 0, 3);
    proxy.cut();
    await through(3);

    swallow();
    await publish(4);
    await first.kill();
    await publish(5, 6);
    proxy.retarget(second.url);
    proxy.cut();
    await through(6);

    await broker.kill();
    proxy.cut();
    const publishing = publish(7, 8);
    await broker.respawn();
    await publishing;
    await publish(9, 10);
    expect(await through(10)).toEqual(Array(2).fill([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]));

    swallow();
    await publish(11);
    await client.deleteTopic("priceChanged");
    proxy.cut();
    for (const inbox of inboxes) expect(await inbox.ended()).toMatchObject([{ extensions: { code: "GAP" } }]);
    expect(second.output.stderr).toBe("");
  },
);
