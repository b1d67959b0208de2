// The Dockerfile's steps, and then what the Compose files and the manifest would run. No engine takes part.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { parseAllDocuments } from "yaml";
import { parseBytes } from "../../../src/model/bytes.js";
import { findPostgres, PASSWORD, startPostgres } from "../../support/postgres/server.js";
import { newCertificate } from "../../support/programs/certificates.js";
import { freePort } from "../../support/programs/daemons.js";
import { clientsWith, SECRET, tokenFor } from "../../support/tokens.js";
import { findOnPath, requireTool } from "../../support/tools.js";
import { newVolume, runContainer } from "./container.js";
import { buildImages, type Image } from "./image.js";

vi.setConfig({ testTimeout: 120_000 });

const folder = mkdtempSync(join(tmpdir(), "tailwater-test-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

let building: ReturnType<typeof buildImages>;
let images: Record<string, Image>;

beforeEach(async (context) => {
  requireTool(context, "root", process.getuid?.() === 0);
  requireTool(context, "TAILWATER_TEST_IMAGE_NODE", process.env.TAILWATER_TEST_IMAGE_NODE);
  for (const tool of ["bwrap", "litestream", "docker-compose"]) requireTool(context, tool, findOnPath(tool));
  building ??= buildImages(folder);
  images = await building;
}, 20 * 60_000);

const adminOf = async (port: number) => clientsWith(`http://127.0.0.1:${port}`, await tokenFor("ops", { admin: true }));
const HISTORY = '{ history(topics: [">"]) { messages { id } } }';

test("the image has no tool of the build, and does not start without a key", async () => {
  const image = images.default;
  for (const name of ["typescript", "vitest", "@apollo/client"])
    expect(existsSync(join(image.root, "app/node_modules", name)), name).toBe(false);
  const { code, stderr } = await runContainer(image, { volumes: { "/data": newVolume(image) } }).exited;
  expect([code, stderr]).toEqual([1, expect.stringContaining("--jwt-secret")]);
});

test("it serves from its volume alone, backs up, stops cleanly as process 1, and starts again with its data", async () => {
  const image = images.default;
  expect(image).toMatchObject({ volumes: ["/data"], ports: ["4000"] });
  const volume = newVolume(image);
  const env = { TAILWATER_JWT_SECRET: SECRET, TAILWATER_TOKEN: await tokenFor("ops", { admin: true }) };
  const first = runContainer(image, { env, volumes: { "/data": volume } });
  await first.ready();
  const writable = 'id -u; for path in / /app /tmp /home /data; do [ -w $path ] && echo $path; done; stat -c %u "$0"';
  expect((await first.exec("sh", "-c", writable, "/data")).stdout).toBe("1000\n/data\n1000\n");
  expect(await first.health()).toBe(0);
  expect((await first.exec("env", "TAILWATER_PORT=4001", ...image.healthcheck)).code).toBe(1);
  const page = 'fetch("http://127.0.0.1:4000/").then((response) => response.text()).then(console.log)';
  expect((await first.exec("node", "-e", page)).stdout).toContain("<script");
  expect(await first.exec("tailwater", "publish", "orders.paid", "{}")).toMatchObject({ code: 0 });
  expect(await first.exec("tailwater", "backup", "copy.db")).toMatchObject({ code: 0 });
  expect(await first.stop()).toMatchObject({ code: 0, stdout: expect.stringContaining("Tailwater has stopped.") });
  expect(readdirSync(volume)).toEqual(["copy.db", "tailwater.db"]);

  const second = runContainer(image, { env, volumes: { "/data": volume } });
  await second.ready();
  expect((await second.exec("tailwater", "topics")).stdout).toContain("orders.paid");
});

test("its health check works under TLS, on another port", async (context) => {
  const image = images.default;
  const volume = newVolume(image);
  const { tlsCert, tlsKey } = newCertificate(context);
  const env = {
    TAILWATER_JWT_SECRET: SECRET,
    TAILWATER_PORT: "8443",
    TAILWATER_TLS_CERT: readFileSync(tlsCert, "utf8"),
    TAILWATER_TLS_KEY: readFileSync(tlsKey, "utf8"),
  };
  const container = runContainer(image, { env, volumes: { "/data": volume } });
  await container.ready();
  expect(await container.health()).toBe(0);
});

test("the manifest's container starts with its Secret, sizes itself, and answers its probes", async () => {
  const documents = parseAllDocuments(readFileSync("deploy/kubernetes/tailwater.yml", "utf8"));
  const pod = documents.map((each) => each.toJS()).find(({ kind }) => kind === "Deployment").spec.template.spec;
  const [spec] = pod.containers;
  const image = { ...images.default, user: `${pod.securityContext.runAsUser}:${pod.securityContext.runAsGroup}` };
  const container = runContainer(image, {
    env: Object.fromEntries(spec.env.map(({ name, value }) => [name, value ?? SECRET])),
    volumes: Object.fromEntries(spec.volumeMounts.map(({ mountPath }) => [mountPath, newVolume(image)])),
    memoryLimit: parseBytes(`${spec.resources.limits.memory}B`),
  });
  await container.ready();
  expect(container.output.stdout).toContain("Memory is sized for a limit of 1024MiB.");
  for (const { httpGet } of [spec.startupProbe, spec.livenessProbe, spec.readinessProbe]) {
    const { containerPort } = spec.ports.find(({ name }) => name === httpGet.port);
    const probe = `fetch("http://127.0.0.1:${containerPort}${httpGet.path}").then(({ status }) => console.log(status))`;
    expect((await container.exec("node", "-e", probe)).stdout).toBe("200\n");
  }
});

function servicesOf(file: string, env: Record<string, string>) {
  const args = ["-f", `deploy/compose/${file}`, "config", "--format", "json"];
  const variables = { PATH: process.env.PATH, TAILWATER_JWT_SECRET: SECRET, ...env };
  return JSON.parse(execFileSync("docker-compose", args, { env: variables, encoding: "utf8" })).services;
}

/** On a free port of this machine's loopback, which stands for the port that the service publishes. */
async function startService(service, { env = {}, volumes = {}, hostNames = [] }) {
  const image = images[service.build.target ?? "default"];
  expect(service.ports.map(({ target }) => String(target))).toEqual(image.ports);
  const port = await freePort();
  const given = Object.entries(service.environment).filter(([, value]) => value !== null);
  const container = runContainer(image, {
    env: { ...Object.fromEntries(given), TAILWATER_HOST: "127.0.0.1", TAILWATER_PORT: String(port), ...env },
    volumes: {
      ...Object.fromEntries((service.volumes ?? []).map(({ target }) => [target, newVolume(image)])),
      ...volumes,
    },
    memoryLimit: Number(service.mem_limit),
    hostNames,
  });
  await container.ready();
  expect(await container.health()).toBe(0);
  return { ...container, ...(await adminOf(port)) };
}

test("Compose's broker under Litestream comes back on an empty volume with what it had", async () => {
  const { broker } = servicesOf("litestream.yml", { LITESTREAM_REPLICA_URL: "file:///replica" });
  const volumes = { "/replica": newVolume(images.litestream) };
  const first = await startService(broker, { volumes });
  const id = await first.publish({ topic: "orders.paid" });
  expect((await first.exec("sh", "-c", 'grep -c "BEGIN CERTIFICATE" "$SSL_CERT_FILE"')).stdout).toMatch(/^\d\d+\n$/);
  await expect.poll(() => readdirSync(volumes["/replica"]), { timeout: 30_000 }).not.toEqual([]);
  expect(await first.stop()).toMatchObject({ code: 0, stdout: expect.stringContaining("Tailwater has stopped.") });

  const second = await startService(broker, { volumes });
  expect(await second.run(HISTORY)).toEqual({ messages: [{ id }] });
});

test("Compose's two brokers share Postgres with nothing writable, and are unhealthy without it", async (context) => {
  requireTool(context, "Postgres", findPostgres());
  const server = await startPostgres();
  onTestFinished(() => server.remove());
  const { postgres, ...brokers } = servicesOf("postgres.yml", { POSTGRES_PASSWORD: PASSWORD });
  const { username, pathname } = new URL(server.url);
  expect(postgres.environment).toEqual({
    POSTGRES_USER: username,
    POSTGRES_PASSWORD: PASSWORD,
    POSTGRES_DB: pathname.slice(1),
  });
  const onItsPort = (text: string) => text.replace("5432", server.port);
  const [, program, ...args] = postgres.healthcheck.test.map(onItsPort);
  execFileSync(join(findPostgres(), program), args);

  const [one, other] = await Promise.all(
    Object.values(brokers).map((service) => {
      const env = { TAILWATER_DB: onItsPort(service.environment.TAILWATER_DB) };
      return startService(service, { env, hostNames: ["postgres"] });
    }),
  );
  const id = await one.publish({ topic: "orders.paid" });
  const inbox = other.connect().subscribe('subscription { messages(topics: [">"], lastMessageId: "0") { id } }');
  expect(await inbox.next()).toEqual({ id });
  expect(await other.stop()).toMatchObject({ code: 0 });
  await server.stop();
  await expect.poll(one.health, { timeout: 30_000 }).toBe(1);
});
