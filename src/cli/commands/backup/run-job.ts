import { fork } from "node:child_process";
import { once } from "node:events";
import { BrokerError } from "../../../model/errors.js";
import type { BackupRequest } from "../../../store/backup/backup.js";
import type { Restored, RestoreRequest } from "../../../store/backup/restore.js";
import { type Contents, removeCopy } from "../../../store/backup/verified-copy.js";

export type Job = ({ kind: "backup" } & BackupRequest) | ({ kind: "restore" } & RestoreRequest);
export interface JobReport {
  partial?: string;
  result?: Contents;
  failure?: string;
}
type ResultOf<Given extends Job> = Given extends { kind: "restore" } ? Restored : Contents;

const JOB_PROCESS = new URL("./job-process.js", import.meta.url);
const STOP_SIGNALS: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

/**
 * Runs a backup or a restore, and deletes its unfinished copy if it is interrupted. It has a process of its own, since
 * SQLite copies and checks in long calls, during which no signal is handled and no thread can be stopped.
 */
export async function runJob<Given extends Job>(job: Given): Promise<ResultOf<Given>> {
  const child = fork(JOB_PROCESS, [JSON.stringify(job)]);
  const report: JobReport = {};
  child.on("message", (more: JobReport) => Object.assign(report, more));
  const forward = (signal: NodeJS.Signals): void => void child.kill(signal);
  for (const name of STOP_SIGNALS) process.on(name, forward);
  const [, signal] = await once(child, "close");
  if (report.partial !== undefined) removeCopy(report.partial);
  for (const name of STOP_SIGNALS) process.off(name, forward);

  if (report.result !== undefined) return report.result as ResultOf<Given>;
  if (report.failure !== undefined) throw new BrokerError("UNAVAILABLE", report.failure);
  throw new BrokerError("UNAVAILABLE", `The ${job.kind} was cut short${signal ? ` by ${signal}` : ""}. Run it again.`);
}
