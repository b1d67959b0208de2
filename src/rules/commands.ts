import type { Command } from "./command.js";
import { deleteConsumer, putConsumer, retellGap, seekConsumer, touchConsumer } from "./consumers/consumers.js";
import { clearDeadLetters } from "./consumers/dead-letters.js";
import { reviewConsumer } from "./consumers/lapse.js";
import { lease } from "./consumers/lease.js";
import { settle } from "./consumers/settle.js";
import { ackMessage } from "./log/ack-message.js";
import { openRun, readHead, sealTime } from "./log/runs.js";
import { closeTopic, deleteTopic } from "./log/topics.js";
import { publish, sweepDedupeKeys } from "./publish/publish.js";
import { dropBookmarks, openBookmark, saveBookmarks, sweepBookmarks } from "./resume/resume-records.js";
import { deleteMessage, sweepExpired } from "./retention/expiry.js";
import { foldMarks } from "./retention/fold-marks.js";
import { deletePolicy, putPolicy, rescanTopics } from "./retention/policies.js";
import { sweepTopics } from "./retention/topic-cleanup.js";

/** Every write that the broker makes. */
export const commands = {
  openRun,
  readHead,
  sealTime,
  publish,
  sweepDedupeKeys,
  openBookmark,
  saveBookmarks,
  dropBookmarks,
  sweepBookmarks,
  ackMessage,
  putConsumer,
  seekConsumer,
  touchConsumer,
  retellGap,
  deleteConsumer,
  lease,
  settle,
  reviewConsumer,
  clearDeadLetters,
  putPolicy,
  deletePolicy,
  closeTopic,
  deleteTopic,
  deleteMessage,
  rescanTopics,
  sweepTopics,
  sweepExpired,
  foldMarks,
};

export type CommandName = keyof typeof commands;
export type InputOf<Name extends CommandName> = Parameters<(typeof commands)[Name]["lock"]>[0];
export type OutputOf<Name extends CommandName> =
  (typeof commands)[Name] extends Command<InputOf<Name>, infer Output> ? Output : never;

/** For a store, which carries inputs and outputs without looking into them. */
export function commandNamed(name: CommandName): Command<unknown, unknown> {
  return commands[name] as Command<unknown, unknown>;
}
