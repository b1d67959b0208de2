import type { Caller } from "../../model/grants.js";
import { foldCase } from "../../model/text.js";
import { type Command, consumerLock, oneByOne } from "../command.js";
import type { Hold } from "../ports/consumer-rows.js";
import { ConsumerState } from "./consumer-state.js";
import { noteDroppedHolds } from "./dropped-jobs.js";
import { review } from "./review.js";

/** Picks dead letters by their last failure. What is left out picks all. */
export interface FailureSearch {
  /** Text that the reason contains, in any letter case. */
  reason?: string | null;
  since?: number | null;
  /** Exclusive. */
  until?: number | null;
}

export function matchesFailure({ reason, failedAt }: Hold, search: FailureSearch): boolean {
  return (
    (search.since == null || (failedAt ?? 0) >= search.since) &&
    (search.until == null || (failedAt ?? 0) < search.until) &&
    (search.reason == null || foldCase(reason ?? "").includes(foldCase(search.reason)))
  );
}

export interface DeadLetterRequest {
  consumer: string;
  caller: Caller;
  action: "redrive" | "discard";
  /** Null for all of them. */
  messageIds: readonly number[] | null;
  search: FailureSearch;
  /** Where the last step stopped, so that a message which dies again meanwhile is not taken twice. */
  after: number;
}

export interface DeadLetterStep {
  count: number;
  /** The next step's `after`, or null at the end. */
  continueAfter: number | null;
}

const LETTERS_PER_STEP = 1000;

export const clearDeadLetters: Command<DeadLetterRequest, DeadLetterStep> = oneByOne(
  consumerLock,
  async (tx, { consumer, caller, action, messageIds, search, after }, now) => {
    const state = await ConsumerState.open(tx, consumer, caller);
    if (await review(state, now)) {
      await state.save();
      return { count: 0, continueAfter: after };
    }
    const read =
      messageIds === null
        ? await tx.holdsIn(consumer, ["dead"], after, LETTERS_PER_STEP)
        : (await tx.holds(consumer, messageIds)).filter((hold) => hold.state === "dead");
    const letters = read.filter((hold) => matchesFailure(hold, search));
    for (const letter of letters) {
      // Clearing `lease` makes the last worker's receipt invalid.
      if (action === "redrive") state.move(Object.assign(letter, { attempts: 0, excusedCount: 0, lease: 0 }), "ready");
      else state.drop(letter);
    }
    if (action === "discard") noteDroppedHolds(state, letters, "discarded");
    state.update({ lastUsedAt: now });
    await state.save();
    const mayHaveMore = messageIds === null && read.length === LETTERS_PER_STEP;
    return { count: letters.length, continueAfter: mayHaveMore ? (read.at(-1)?.messageId ?? null) : null };
  },
);
