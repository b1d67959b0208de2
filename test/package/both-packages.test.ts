// tailwater and tailwater-client in one project, which so has two copies of the client's code.
import { once } from "node:events";
import { cpSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { webSocketClient } from "../support/clients.js";
import { newFile } from "../support/database.js";
import { spawnBroker, spawnProgram } from "../support/process.js";
import { checkTypes, newProject, packClient, ROOT, run, runModule } from "./support.js";

const project = newProject();

beforeAll(async () => {
  const light = await packClient(project);
  const full = (await run(ROOT, "npm", "pack", "--ignore-scripts", "--pack-destination", project)).split("\n").at(-1);
  const { devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const own = ["@apollo/client", "@types/node", "@types/ws"].map((name) => `${name}@${devDependencies[name]}`);
  await run(project, "npm", "install", "--no-audit", "--ignore-scripts", light, `./${full}`, ...own);
  // To compile SQLite again would take minutes.
  rmSync(join(project, "node_modules/better-sqlite3"), { recursive: true });
  symlinkSync(join(ROOT, "node_modules/better-sqlite3"), join(project, "node_modules/better-sqlite3"));
  for (const extension of ["cts", "mts"]) cpSync(join(project, "types.ts"), join(project, `types.${extension}`));
});

test("require gives the same module as import, at each entry point", async () => {
  const program = `
    import assert from "node:assert/strict";
    import { createRequire } from "node:module";
    const entryPoints = {
      "tailwater": "openBroker",
      "tailwater/client": "createClient",
      "tailwater/apollo": "createLink",
      "tailwater/graphql-ws": "resumable",
      "tailwater-client": "createClient",
      "tailwater-client/apollo": "createLink",
      "tailwater-client/graphql-ws": "resumable",
    };
    for (const [path, name] of Object.entries(entryPoints)) {
      const required = createRequire(process.cwd() + "/")(path)[name];
      assert.equal(required, (await import(path))[name]);
      console.log(typeof required);
    }`;
  expect((await runModule(project, program)).split("\n")).toEqual(Array(7).fill("function"));
});

test.each([
  "--module commonjs --moduleResolution node10 types.ts",
  // Apollo's own declarations have errors under these two.
  "--module node16 --skipLibCheck types.cts",
  "--module nodenext --skipLibCheck types.cts types.mts",
])("the types of each entry point resolve under tsc %s", async (flags) => {
  expect(await checkTypes(project, flags)).toBe("");
});

test("the light package's Apollo link reaches a broker", async () => {
  const { url } = await spawnBroker();
  const program = `
    import { ApolloClient, gql, InMemoryCache } from "@apollo/client";
    import { createLink } from "tailwater-client/apollo";
    const apollo = new ApolloClient({ link: createLink({ url: process.argv[1] }), cache: new InMemoryCache() });
    await apollo.mutate({ mutation: gql('mutation { publish(input: { topic: "chat", payload: "Hello" }) { id } }') });
    const query = gql('subscription { messages(topics: ["chat"], lastMessageId: "0") { payload } }');
    const subscription = apollo.subscribe({ query }).subscribe(({ data }) => {
      console.log(data.messages.payload);
      subscription.unsubscribe();
    });`;
  expect(await runModule(project, program, url)).toBe("Hello");
});

test("each package accepts the other's BrokerError and RawJson", async () => {
  const { url } = await spawnBroker();
  const program = `
    import * as full from "tailwater";
    import * as light from "tailwater-client";
    const pairs = [[await full.openBroker({ db: process.argv[2] }), light], [light.createClient({ url: process.argv[1] }), full]];
    for (const [client, other] of pairs) {
      const error = await client.publish({ topic: "" }).catch((error) => error);
      await client.publish({ topic: "sums", payload: { sum: new other.RawJson("1.10") } });
      for await (const { payloadText } of client.subscribe("sums", { lastMessageId: "0" })) {
        console.log(error instanceof other.BrokerError, new Error() instanceof other.BrokerError, payloadText);
        break;
      }
      await client.close();
    }`;
  const lines = (await runModule(project, program, url, newFile().db)).split("\n");
  expect(lines).toEqual(Array(2).fill('true false {"sum":1.10}'));
});

test.for([
  { clientFrom: "tailwater", resumableFrom: "tailwater-client/graphql-ws" },
  { clientFrom: "tailwater/client", resumableFrom: "tailwater-client/graphql-ws" },
  { clientFrom: "tailwater-client", resumableFrom: "tailwater/graphql-ws" },
])("$resumableFrom resumes a pub/sub of $clientFrom after a kill", { timeout: 60_000 }, async (sources) => {
  const broker = sources.clientFrom === "tailwater" ? newFile() : { url: (await spawnBroker()).url };
  const start = async (port: number) => {
    const settings = JSON.stringify({ ...sources, ...broker, port });
    const server = spawnProgram([process.execPath, "own-schema.cjs", settings], { cwd: project });
    await Promise.race([once(server.child.stdout, "data"), server.exited]);
    expect(server.output.stdout, server.output.stderr).toMatch(/^\d+\n$/);
    return { ...server, port: Number(server.output.stdout) };
  };
  const first = await start(0);
  const client = webSocketClient(`http://127.0.0.1:${first.port}`, {
    retryAttempts: Infinity,
    shouldRetry: () => true,
    retryWait: () => new Promise((resolve) => setTimeout(resolve, 50)),
  });
  const inbox = client.subscribe("subscription { said }");
  expect(await inbox.next()).toBe(`tick of ${first.child.pid}`);

  await first.kill();
  await start(first.port);
  let said = await inbox.next();
  while (said === `tick of ${first.child.pid}`) said = await inbox.next();
  expect(said).toBe("while nobody could connect");
});
