import { announceAccessChange } from "./access/access-changes.js";
import { liftRevocation, revoke } from "./access/revocations.js";
import type { Command } from "./command.js";
import { countOwned, lockConfig, unlockConfig } from "./config/config.js";
import { deleteConsumer, putConsumer, reportGapAgain, seekConsumer, touchConsumer } from "./consumers/consumers.js";
import { clearDeadLetters } from "./consumers/dead-letters.js";
import { lease } from "./consumers/leasing/lease.js";
import { reviewConsumer } from "./consumers/review.js";
import { settle } from "./consumers/settle.js";
import { replaceTypes } from "./event-types/event-types.js";
import { ackMessage } from "./log/ack-message.js";
import { moveDeadlines, noteClockStep } from "./log/clock-steps.js";
import { reportLostReceipt } from "./log/losses.js";
import { openRun, readHead, reportLostHead, sealTime } from "./log/runs.js";
import { closeTopic, deleteTopic } from "./log/topics.js";
import { cleanUpProducers, findProducedIds } from "./publish/producers.js";
import { cleanUpDedupeKeys, publish } from "./publish/publish.js";
import { findFirstAnswer, findStaleAnswers, forgetAnswers } from "./publish/repeats.js";
import {
  advanceResumeRecords,
  cleanUpResumeRecords,
  dropResumeRecords,
  hasResumeRecord,
  openResumeRecord,
  saveResumeRecords,
} from "./resume/resume-records.js";
import { cleanUpExpired, deleteMessage } from "./retention/expiry.js";
import { foldMarks } from "./retention/fold-marks.js";
import { deletePolicy, putPolicy, replacePolicies, rescanTopics } from "./retention/policies.js";
import { cleanUpTopics } from "./retention/topic-cleanup.js";
import { publishDueSchedules } from "./schedules/publish-due.js";
import { deleteSchedule, putSchedule } from "./schedules/schedules.js";

/** Every write that the broker makes. */
export const commands = {
  openRun,
  readHead,
  sealTime,
  noteClockStep,
  moveDeadlines,
  reportLostHead,
  reportLostReceipt,
  publish,
  cleanUpDedupeKeys,
  findProducedIds,
  cleanUpProducers,
  findFirstAnswer,
  findStaleAnswers,
  forgetAnswers,
  openResumeRecord,
  saveResumeRecords,
  advanceResumeRecords,
  dropResumeRecords,
  hasResumeRecord,
  cleanUpResumeRecords,
  ackMessage,
  putConsumer,
  seekConsumer,
  touchConsumer,
  reportGapAgain,
  deleteConsumer,
  lease,
  settle,
  reviewConsumer,
  clearDeadLetters,
  putSchedule,
  deleteSchedule,
  publishDueSchedules,
  putPolicy,
  deletePolicy,
  replacePolicies,
  replaceTypes,
  lockConfig,
  unlockConfig,
  countOwned,
  announceAccessChange,
  revoke,
  liftRevocation,
  closeTopic,
  deleteTopic,
  deleteMessage,
  rescanTopics,
  cleanUpTopics,
  cleanUpExpired,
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
