import { expect, test } from "vitest";
import { openBroker } from "../../../support/broker.js";
import { newFile, newSchema } from "../../../support/database.js";
import { ownPostgres, refusalOf } from "../../../support/postgres/cluster.js";
import { startPostgresProxy } from "../../../support/postgres/proxy.js";
import { spawnCommand } from "../../../support/process.js";
import { freePort } from "../../../support/programs/daemons.js";

/** What `serve` and `copy` each say about this URL. */
async function complaintsAbout(db: string) {
  const file = newFile();
  await (await openBroker(file)).close();
  const [served, copied] = await Promise.all([
    refusalOf({ db }),
    spawnCommand(["copy", "--from", file.db, "--to", db]).exited,
  ]);
  expect(copied).toMatchObject({ code: 1, stdout: "" });
  return [served, copied.stderr];
}

test("a wrong password is named as the cause, and not shown", async (context) => {
  const { port } = await ownPostgres(context);
  for (const complaint of await complaintsAbout(`postgres://tailwater:hunter2@127.0.0.1:${port}/postgres`)) {
    expect(complaint).toContain("password authentication failed");
    expect(complaint).not.toContain("hunter2");
  }
});

test.each([
  ["postgres://me:hunter2@HOST/db", /ECONNREFUSED/],
  ["postgres://me@HOST/db?password=hunter2", /ECONNREFUSED/],
  ["postgres://me:hunter2%ff@HOST/db", /URI malformed/],
  ["postgres://me:hunter2/x@HOST/db", /cannot be read/],
  ["postgres://me:x@HOST/hunter2?x@HOST/db", /cannot be read/],
  ["postgres:me:hunter2@HOST/db", /cannot be read/],
  ["postgres//me:hunter2@HOST/db", /postgres:\/\//],
  ["host=HOST password=hunter2", /postgres:\/\//],
])("%s is refused in one line, without its password", async (template, cause) => {
  for (const complaint of await complaintsAbout(template.replaceAll("HOST", `127.0.0.1:${await freePort()}`))) {
    expect(complaint).toMatch(cause);
    expect(complaint).toMatch(/^tailwater: .*\n$/);
    expect(complaint).not.toContain("hunter2");
  }
});

test("a URL that is given as the file to copy is not repeated", async () => {
  const { code, stderr } = await spawnCommand(["copy", "--from", "postgres//me:hunter2@db", "--to", newSchema().db])
    .exited;
  expect({ code, stderr }).toEqual({
    code: 1,
    stderr: "tailwater: --from takes a SQLite file, and --to a postgres:// URL.\n",
  });
});

test("a server that never answers ends the start, without showing the password", async () => {
  const proxy = await startPostgresProxy(newSchema().db);
  proxy.blackhole();
  const db = Object.assign(new URL(proxy.db), { password: "hunter2" }).href;

  const complaint = await refusalOf({ db }, "--db-timeout", "200ms");

  expect(complaint).toMatch(/timeout.*Check that Postgres is running/);
  expect(complaint).not.toContain("hunter2");
});
