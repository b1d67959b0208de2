import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { httpClient } from "../../support/clients.js";
import { newFolder } from "../../support/database.js";
import { announcedUrl, spawnBroker, spawnCommand, spawnProgram } from "../../support/process.js";
import { rawSocket } from "../../support/transports/raw-socket.js";
import { jsonLines } from "../support.js";

function serve(args: string[], variables = {}) {
  const cwd = newFolder();
  return { cwd, ...spawnCommand(["serve", ...args], { cwd, env: { ...process.env, ...variables } }) };
}

async function expectRefusal({ cwd, exited }, cause: RegExp) {
  const { code, stdout, stderr } = await exited;
  expect({ code, stdout, lines: stderr.split("\n") }).toEqual({
    code: 1,
    stdout: "",
    lines: [expect.stringMatching(cause), ""],
  });
  expect(readdirSync(cwd)).toEqual([]);
}

test("a port in use gives one line, and creates no database", async () => {
  const { port } = new URL((await spawnBroker()).url);
  await expectRefusal(serve(["--port", port]), new RegExp(`127.0.0.1:${port}: the port is already in use`));
});

test.each([
  [["--port", "http"], {}, /--port.*whole number from 0 to 65535/],
  [["--max-payload-bytes", "lots"], {}, /--max-payload-bytes.*512KiB/],
  [["--origin", "*"], {}, /"\*" is not an origin/],
  [["--port", "0", "--host", "0.0.0.0"], {}, /Add --jwt-secret .* or --no-auth/],
  [["--port", "0", "--host", "0.0.0.0"], { TAILWATER_NO_AUTH: "false" }, /Add --jwt-secret .* or --no-auth/],
  [[], { TAILWATER_NO_AUTH: "maybe" }, /TAILWATER_NO_AUTH must be true or false/],
  [[], { TAILWATER_HEARTBEAT: "soon" }, /TAILWATER_HEARTBEAT.*not a duration/],
  [["--prot", "0"], {}, /unknown option '--prot'.*Did you mean --port/],
  [["--jwt-secert=s3cret"], {}, /^(?!.*s3cret).*unknown option '--jwt-secert'/],
  [["--log-level", "loud"], {}, /--log-level.*one of info, warn/],
  [["--tls-cert", "cert.pem"], {}, /--tls-cert and --tls-key go together/],
  [[], { TAILWATER_JWT_SERCET: "s3cret" }, /^(?!.*s3cret).*"TAILWATER_JWT_SERCET".*mean TAILWATER_JWT_SECRET\?/],
  [[], { tailwater_port: "0" }, /"tailwater_port".*mean TAILWATER_PORT\?/],
])("the flags %j with the variables %j are refused in one line", async (args, variables, cause) => {
  await expectRefusal(serve(args, variables), cause);
});

test("a variable gives a setting, and a flag beats it", async () => {
  const broker = serve(["--max-payload-bytes", "1KiB"], {
    TAILWATER_PORT: "0",
    TAILWATER_DB: "from variable.db",
    TAILWATER_MAX_PAYLOAD_BYTES: "10",
    TAILWATER_ORIGIN: "https://a.example.com, https://b.example.com/",
  });
  const url = await announcedUrl(broker);

  expect(broker.output.stdout).toContain(join(broker.cwd, "from variable.db"));
  await expect(httpClient(url).publish({ topic: "t", payload: "x".repeat(2000) })).rejects.toThrow("limit is 1024");
  expect((await fetch(`${url}/healthz`, { headers: { origin: "https://b.example.com" } })).status).toBe(200);
});

test("variables of other commands and of Kubernetes pass in silence, and an unknown one gets a warning", async () => {
  const broker = serve(["--port", "0"], {
    TAILWATER_URL: "http://127.0.0.1:1",
    TAILWATER_TO: "x",
    TAILWATER_JSON: "true",
    TAILWATER_MESSAGE_ID: "1",
    TAILWATER_SERVICE_HOST: "127.0.0.1",
    TAILWATER_SERVICE_PORT_HTTP: "4000",
    TAILWATER_PORT_4000_TCP_ADDR: "127.0.0.1",
    TAILWATER_DB_PORT: "tcp://127.0.0.1:5432",
    TAILWATER_DB_SERVICE_HOST: "127.0.0.1",
    TAILWATER_HOME: "/opt",
    TAILWATER_MAX_PAYLOAD: "1",
  });
  await announcedUrl(broker);
  expect(jsonLines((await broker.kill("SIGTERM")).stderr).map(({ msg }) => msg)).toEqual([
    'The variable "TAILWATER_HOME" is not a setting, and is ignored.',
    'The variable "TAILWATER_MAX_PAYLOAD" is not a setting, and is ignored. Did you mean TAILWATER_MAX_PAYLOAD_BYTES?',
  ]);
});

test("Kubernetes's TAILWATER_PORT is not taken for a port", async () => {
  // The next refusal shows that the port was let through, and keeps the broker off its default one.
  await expectRefusal(serve(["--tls-key", "key.pem"], { TAILWATER_PORT: "tcp://127.0.0.1:4000" }), /go together/);
});

test("--version gives the package's", async () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(await spawnCommand(["--version"]).exited).toMatchObject({ code: 0, stdout: `${version}\n` });
});

test.each([
  ["SIGTERM", "the command", (flags) => spawnCommand(["serve", ...flags])],
  ["SIGINT", "the command", (flags) => spawnCommand(["serve", ...flags])],
  ["SIGTERM", "npm start", (flags) => spawnProgram(["npm", "start", "--silent", "--", ...flags], { detached: true })],
])("%s to %s answers each commit that it began, closes with 1001 and leaves one file", async (signal, _, start) => {
  const folder = newFolder();
  const db = join(folder, "test.db");
  const broker = start(["--port", "0", "--db", db]);
  const client = await rawSocket(await announcedUrl(broker));
  client.frames.next().then(() => broker.kill(signal));
  for (let count = 0; count < 3000; count++) {
    client.start(String(count), 'mutation { publish(input: { topic: "t" }) { id } }');
  }

  expect(await client.closed).toBe(1001);
  expect(await broker.exited).toMatchObject({ code: 0, stderr: "" });
  expect(readdirSync(folder)).toEqual(["test.db"]);

  const answered = client.frames.items.filter(({ type }) => type === "next").map(({ payload }) => payload.data.publish);
  const stored = (await spawnBroker({ db }))
    .connect()
    .subscribe(`subscription { messages(topics: ["t"], lastMessageId: "0", until: ${Date.now()}) { id } }`);
  expect(await stored.ended()).toBeUndefined();
  expect(stored.items).toEqual(answered);
});

test("a stop does not wait for a connection that has sent nothing", async () => {
  const broker = await spawnBroker();
  const socket = connect(Number(new URL(broker.url).port), "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  expect(await broker.kill("SIGTERM")).toMatchObject({ code: 0, stderr: "" });
});
