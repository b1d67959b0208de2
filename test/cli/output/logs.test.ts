import Database from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { logReport, openLogger, redactor } from "../../../src/cli/output/logger.js";
import { newFile } from "../../support/database.js";
import { spawnBroker, spawnCommand } from "../../support/process.js";
import { freePort } from "../../support/programs/daemons.js";
import { clientsWith, SECRET, tokenFor } from "../../support/tokens.js";
import { jsonLines, linesOf, printed } from "../support.js";

test("piped, the log is JSON: the start, a fault under the id that its client was given, and the stop", async () => {
  const file = newFile();
  const broker = await spawnBroker({ ...file, jwtSecret: SECRET });
  const token = await tokenFor("root", { admin: true });
  const db = new Database(file.db);
  db.exec(
    `CREATE TRIGGER fault BEFORE INSERT ON messages BEGIN SELECT RAISE(FAIL, 'no ${token} ${SECRET}'); END`,
  ).close();
  const { errorId } = await clientsWith(broker.url, token)
    .publish({ topic: "t" })
    .catch((error) => error);
  await fetch(`${broker.url}/events?topic=t&access_token=${token}`, { method: "POST", body: "x" });
  const { stdout, stderr } = await broker.kill("SIGTERM");

  const port = Number(new URL(broker.url).port);
  expect(jsonLines(stdout)).toMatchObject([
    { level: "info", time: expect.stringMatching(/^\d{4}-.*Z$/), store: "sqlite", port },
    { msg: "Tailwater is stopping." },
    { msg: "Tailwater has stopped." },
  ]);
  expect(errorId).toMatch(/^[\da-f-]{36}$/);
  expect(jsonLines(stderr)[0]).toMatchObject({ level: "error", errorId, stack: expect.stringContaining("no *** ***") });
  for (const secret of [token, SECRET]) expect(stdout + stderr).not.toContain(secret);
});

test("--log-level leaves out what is below it, and --log-format beats the guess", async () => {
  const port = String(await freePort());
  const env = { ...process.env, TAILWATER_COLOUR: "blue", TAILWATER_LOG_LEVEL: "WARN" };
  const broker = spawnCommand(["serve", "--port", port, "--db", newFile().db, "--log-format", "pretty"], { env });
  await printed(broker, "stderr", "\n");
  await expect.poll(() => isHealthy(port), { timeout: 20_000 }).toBe(true);
  expect(await broker.kill("SIGTERM")).toMatchObject({
    stdout: "",
    stderr: expect.stringMatching(/^\[.*\] WARN: The variable "TAILWATER_COLOUR" is not a setting, and is ignored.\n$/),
  });
});

test("a log that cannot be written does not stop the broker", async () => {
  const port = String(await freePort());
  const wrapper = ["bash", "-c", 'exec "$@" >/dev/full 2>&1', "bash"];
  const broker = spawnCommand(["serve", "--port", port, "--db", newFile().db], { wrapper });
  await expect.poll(() => isHealthy(port), { timeout: 20_000 }).toBe(true);
  expect(await broker.kill("SIGTERM")).toMatchObject({ code: 0 });
});

const isHealthy = (port) =>
  fetch(`http://127.0.0.1:${port}/healthz`).then(
    ({ ok }) => ok,
    () => false,
  );

test.each(["json", "pretty"])("in the format %s, no text can forge an entry or drive a terminal", async (logFormat) => {
  const hostile = '\n{"level":"info"}\r\n[2030-01-01] INFO: forged %s\x1b[2J\x07\x9b\u202e\u2028';
  const ring = Object.assign(new Error(hostile), { input: "a library's input" });
  ring.cause = ring;
  const write = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => write.mockRestore());
  const logger = await openLogger({ logLevel: "info", logFormat }, []);
  for (const reported of [hostile, ring, Object.create(null), null]) logReport(logger, reported);

  const text = write.mock.calls.map(([, entry]) => `${entry}\n`).join("");
  expect(linesOf(text).filter((line) => !line.startsWith("    "))).toHaveLength(4);
  expect(text).toContain("forged %s\\u001b[2J");
  expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e\u2028]|library/u);
});

test.each([
  ["at postgres://me:p@ss@db:5432/x?password=p failed", "at postgres://***@db:5432/x?*** failed"],
  ['GET "/events?access_token=abc&topic=t" broke', 'GET "/events?***" broke'],
  ["authorization: bearer abc.def", "authorization: bearer ***"],
  ["(eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.)", "(***)"],
  ["the key is $& [secret]", "the key is ***"],
  ["Did you mean it? See http://127.0.0.1:4000/graphql", "Did you mean it? See http://127.0.0.1:4000/graphql"],
])("%s is logged as %s", (text, shown) => {
  expect(redactor(["$& [secret]", ""])(text)).toBe(shown);
});
