import { BrokerError } from "../../model/errors.js";
import { type Lock, type Outcome, refusal } from "../../rules/command.js";
import type { Appended } from "../../rules/publish/publish.js";
import { inSlices } from "../../runtime/slices.js";
import { type NamedCall, runGroup } from "../group.js";
import type { Hint, Store } from "../store.js";
import type { Hints } from "./cluster/hints.js";
import type { Database } from "./connection/database.js";
import { toBrokerError } from "./connection/failures.js";
import type { Sql } from "./connection/transaction.js";
import { consumerRows } from "./rows/consumer-rows.js";
import { logReads } from "./rows/log-reads.js";
import { logRows, RunIsStale } from "./rows/log-rows.js";
import { producerRows } from "./rows/producer-rows.js";
import { resumeRows } from "./rows/resume-rows.js";
import { retentionRows } from "./rows/retention-rows.js";
import { revocationRows } from "./rows/revocation-rows.js";
import { scheduleRows } from "./rows/schedule-rows.js";
import { typeRows } from "./rows/type-rows.js";
import { unconfirmedRows } from "./rows/unconfirmed-rows.js";

/** Runs calls in one transaction under `lock`. If one is at fault, each gets its own, so that only that one fails. */
export async function commitGroup(
  database: Database,
  lock: Lock,
  calls: readonly NamedCall[],
  hints: Hints,
  readClock: Store["readClock"],
  commitAlone: (call: NamedCall) => Promise<Outcome<unknown>[]>,
): Promise<Outcome<unknown>[]> {
  const commit = async (group: readonly NamedCall[]): Promise<Outcome<unknown>[]> => {
    const pool = lock.kind === "log" ? "log" : "shared";
    const { listener } = hints;
    const stoppedBefore = listener.cleanlyStopped;
    const { outcomes, hint } = await database.write(pool, (sql) =>
      runLocked(sql, lock, group, listener.cleanlyStopped, readClock),
    );
    // A write that began after a clean shutdown is on a later server, so that shutdown no longer shows a standby is whole.
    if (pool === "log" && listener.cleanlyStopped === stoppedBefore) listener.cleanlyStopped = undefined;
    if (hint !== undefined) hints.send(hint);
    return outcomes;
  };

  try {
    return await commit(calls).catch(async (error: unknown) => {
      if (!(error instanceof RunIsStale)) throw error;
      return (await commit([{ name: "openRun", input: null, now: (calls[0] as NamedCall).now }, ...calls])).slice(1);
    });
  } catch (cause) {
    const error = toBrokerError(cause);
    if (error instanceof BrokerError) return calls.map(() => refusal(error));
    if (calls.length === 1)
      return [{ failure: { code: "INTERNAL", message: (error as Error).stack ?? String(error) } }];
    const outcomes: Outcome<unknown>[] = [];
    for (const call of calls) outcomes.push(...(await commitAlone(call)));
    return outcomes;
  }
}

export async function runLocked(
  sql: Sql,
  lock: Lock,
  calls: readonly NamedCall[],
  cleanlyStopped?: string,
  readClock?: Store["readClock"],
): Promise<{ outcomes: Outcome<unknown>[]; hint: Hint | undefined }> {
  const log = logRows(sql, {
    isLocked: lock.kind === "log",
    allowsStaleRun: calls[0]?.name === "openRun",
    cleanlyStopped,
  });
  const opensRun = ({ name }: NamedCall): boolean => name === "openRun";
  // A call can wait through a failover. A run that began at the call's time could reuse ids that were given meanwhile.
  const lockedAt = calls.some(opensRun) ? await log.logState().then(() => readClock?.()) : undefined;
  const consumers = consumerRows(sql, lock.kind === "consumer" ? lock.name : undefined);
  const resumeRecords = resumeRows(sql);
  const outcomes = await runGroup(
    {
      jobEvents: [],
      runLongWork: inSlices,
      ...logReads(sql),
      ...log,
      ...producerRows(sql),
      ...retentionRows(sql),
      ...consumers,
      ...resumeRecords,
      ...revocationRows(sql),
      ...scheduleRows(sql),
      ...typeRows(sql),
      ...unconfirmedRows(sql),
    },
    lockedAt === undefined ? calls : calls.map((call) => (opensRun(call) ? { ...call, now: lockedAt } : call)),
  );
  resumeRecords.finish();
  const consumerHint = consumers.finish();
  const commit = log.finish();
  if (commit === undefined) return { outcomes, hint: consumerHint };
  return { outcomes, hint: { kind: "log", commit: hasOnlyAppended(calls, outcomes) ? commit : undefined } };
}

function hasOnlyAppended(calls: readonly NamedCall[], outcomes: readonly Outcome<unknown>[]): boolean {
  return outcomes.every(
    (outcome, index) =>
      calls[index]?.name === "publish" && ("failure" in outcome || (outcome.value as Appended).removals === undefined),
  );
}
