// The process in which a backup or a restore runs.
import { messageOf } from "../../../model/errors.js";
import { backUp } from "../../../store/backup/backup.js";
import { restore } from "../../../store/backup/restore.js";
import type { Job, JobNews } from "./run-job.js";

const tell = (news: JobNews): void => void process.send?.(news);
const onPartial = (partial: string): void => tell({ partial });
const job: Job = JSON.parse(process.argv[2] as string);

try {
  tell({ result: job.kind === "backup" ? backUp({ ...job, onPartial }) : restore({ ...job, onPartial }) });
} catch (error) {
  tell({ failure: messageOf(error) });
}
