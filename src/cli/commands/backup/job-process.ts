// The process in which a backup or a restore runs.
import { messageOf } from "../../../model/errors.js";
import { backUp } from "../../../store/backup/backup.js";
import { restore } from "../../../store/backup/restore.js";
import type { Job, JobReport } from "./run-job.js";

const send = (report: JobReport): void => void process.send?.(report);
const onPartial = (partial: string): void => send({ partial });
const job: Job = JSON.parse(process.argv[2] as string);

try {
  send({ result: job.kind === "backup" ? backUp({ ...job, onPartial }) : restore({ ...job, onPartial }) });
} catch (error) {
  send({ failure: messageOf(error) });
}
