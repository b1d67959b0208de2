import { expect, test, vi } from "vitest";
import { auditSyncs } from "../../torture/sync/audit.js";
import { checkSyncs } from "../../torture/sync/check-sync.js";
import { parseTrace } from "../../torture/sync/system-calls.js";
import { findPostgres } from "../support/postgres/server.js";
import { findOnPath, requireTool } from "../support/tools.js";
import { commandThatDoesNotSync } from "./support.js";

vi.setConfig({ testTimeout: 200_000 });
/** Three rounds, each with the answers to a publish, a lease and an ack, and a delivery. */
const FINDINGS = 12;
const verdictsOf = (findings) => findings.map(({ verdict }) => verdict);

test.for([
  ["SQLite", "after its sync", () => ({ store: "sqlite" })],
  ["SQLite with syncing off", "before its sync", () => ({ store: "sqlite", command: commandThatDoesNotSync() })],
  // The broker overrides that setting.
  ["Postgres", "after its sync", () => ({ store: "postgres", postgresSettings: ["synchronous_commit=off"] })],
  ["Postgres with syncing off", "before its sync", () => ({ store: "postgres", postgresSettings: ["fsync=off"] })],
])("on %s, each answer and first delivery is %s", async ([, verdict, options], context) => {
  const chosen = options();
  requireTool(context, "strace", findOnPath("strace"));
  requireTool(context, "Postgres's server programs", chosen.store === "sqlite" || findPostgres());
  expect(verdictsOf(await auditSyncs(chosen))).toEqual(Array(FINDINGS).fill(verdict));
});

const LINES = {
  request: '1 read(20<socket:[7]>, "step", 65536) = 4',
  write: '2 pwrite64(9</a.db-wal>, "text", 4096, 56) = 4096',
  otherWrite: '2 pwrite64(9</a.db-wal>, "other", 4096, 56) = 4096',
  begin: "2 fsync(9</a.db-wal> <unfinished ...>",
  end: "2 <... fsync resumed>) = 0",
  fail: "2 <... fsync resumed>) = -1 EIO (Input/output error)",
  otherSync: "2 fsync(8</a.db>) = 0",
  answer: '1 writev(20<socket:[7]>, [{iov_base="step", iov_len=4}], 1) = 4',
  delivery: '1 write(21<socket:[8]>, "shown", 5) = 5',
};

test.each([
  ["request write begin end delivery answer", "after", "after"],
  ["request write begin delivery end answer", "after", "before"],
  ["request write begin answer end delivery", "before", "after"],
  ["request begin write end delivery answer", "before", "before"],
  ["request otherWrite begin end write delivery answer", "before", "before"],
  ["request write begin fail delivery answer", "before", "before"],
  ["request write otherSync delivery answer", "before", "before"],
  ["request write begin end answer", "after", "not"],
])("the trace %s is read rightly", (names, ...expected) => {
  const trace = names
    .split(" ")
    .map((name) => LINES[name])
    .join("\n");
  const findings = checkSyncs(parseTrace(trace), [{ label: "step", stored: "text", delivered: "shown" }]);
  expect(verdictsOf(findings).map((verdict) => verdict.split(" ")[0])).toEqual(expected);
});
