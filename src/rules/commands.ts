import { ackMessage } from "./ack-message.js";
import { dropBookmarks, openBookmark, saveBookmarks, sweepBookmarks } from "./bookmarks.js";
import type { Command } from "./command.js";
import { deleteConsumer, putConsumer, retellGap, seekConsumer, touchConsumer } from "./consumers.js";
import { clearDeadLetters } from "./dead-letters.js";
import { deleteMessage, sweepExpired } from "./expiry.js";
import { foldMarks } from "./fold-marks.js";
import { reviewConsumer } from "./lapse.js";
import { lease } from "./lease.js";
import { openRun, readHead, sealTime } from "./log.js";
import { deletePolicy, putPolicy, rescanTopics } from "./policies.js";
import { publish, sweepDedupeKeys } from "./publish.js";
import { settle } from "./settle.js";
import { sweepTopics } from "./sweep.js";
import { closeTopic, deleteTopic } from "./topics.js";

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
