import { ackMessage } from "./ack-message.js";
import { dropBookmarks, openBookmark, saveBookmarks, sweepBookmarks } from "./bookmarks.js";
import type { Command } from "./command.js";
import { deleteConsumer, putConsumer, seekConsumer, touchConsumer } from "./consumers.js";
import { clearDeadLetters } from "./dead-letters.js";
import { lapseHolds } from "./lapse.js";
import { lease } from "./lease.js";
import { openRun, readHead, sealTime } from "./log.js";
import { publish, sweepDedupeKeys } from "./publish.js";
import { settle } from "./settle.js";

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
  deleteConsumer,
  lease,
  settle,
  lapseHolds,
  clearDeadLetters,
};

export type CommandName = keyof typeof commands;
export type InputOf<Name extends CommandName> = Parameters<(typeof commands)[Name]["lock"]>[0];
export type OutputOf<Name extends CommandName> =
  (typeof commands)[Name] extends Command<InputOf<Name>, infer Output> ? Output : never;

/** For a store, which carries inputs and outputs without looking into them. */
export function commandNamed(name: CommandName): Command<unknown, unknown> {
  return commands[name] as Command<unknown, unknown>;
}
