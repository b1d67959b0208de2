import type { TokenIdentity } from "../../model/claims/revocations.js";
import { BrokerError, quote } from "../../model/errors.js";
import { type Caller, checkMayInspect, coversPattern } from "../../model/grants.js";
import { isReserved } from "../../model/topics/topics.js";
import type { Answer, Authorizer, Subject } from "./authorizer.js";
import type { Action } from "./question-queue.js";

/** A caller about whom the application may be asked. */
export interface HookedCaller extends Caller {
  /** Unset for an admin, and where no application decides. */
  readonly hook?: CallerHook;
  /** Unset where no tokens are checked. */
  readonly token?: TokenIdentity;
}

/** How often allows may lapse while others of the same call are awaited. */
const MAX_ROUNDS = 5;

/** Asks the application for one connection or request. Topics must be valid before they are passed to it. */
export class CallerHook {
  /** Most publishers keep to one topic, and this spares them the search. */
  #lastFound: Answer | undefined;
  /** Resolves once the latest write that had to wait has been started or refused. */
  #lastWrite: Promise<unknown> | undefined;

  constructor(
    readonly authorizer: Authorizer,
    readonly subject: Subject,
  ) {}

  /** From what is kept, without asking. */
  isAllowed(action: Action, topic: string): boolean {
    const last = this.#lastFound;
    if (last?.state === "allowed" && last.topic === topic && last.action === action) return true;
    this.#lastFound = this.authorizer.find(this.subject, action, topic);
    return this.#lastFound?.state === "allowed";
  }

  /** Asks what is not known, and does not wait. */
  answersTo(action: Action, topics: readonly string[]): Answer[] {
    return [...new Set(topics)].map((topic) => this.authorizer.findOrAsk(this.subject, action, topic));
  }

  /** Those of the topics that are allowed. Rejects with UNAVAILABLE if any has no answer. */
  async allowedOf(action: Action, topics: readonly string[]): Promise<string[]> {
    const answers = await this.#settle(this.answersTo(action, topics));
    const failure = answers.find(({ state }) => state === "failed")?.failure;
    if (failure !== undefined) throw failure;
    return answers.filter(({ state }) => state === "allowed").map(({ topic }) => topic);
  }

  /** Rejects with FORBIDDEN or UNAVAILABLE unless all are allowed. Gives no promise if that is known already. */
  require(action: Action, topics: readonly string[]): Promise<unknown> | undefined {
    if (topics.every((topic) => this.isAllowed(action, topic))) return undefined;
    return this.requireAll(this.answersTo(action, topics));
  }

  /** Like `require`, for questions that have been asked. Gives the allows. */
  async requireAll(asked: readonly Answer[]): Promise<readonly Answer[]> {
    const answers = await this.#settle(asked);
    const refused = answers.find(({ state }) => state === "refused");
    const error = refused ? refusal(refused) : answers.find(({ state }) => state === "failed")?.failure;
    if (error !== undefined) throw error;
    return answers;
  }

  /**
   * Calls `write` once publishing to `topics` is allowed, or else `refuse`, and in either case only after the
   * connection's earlier writes. With nothing to wait for, that is before this returns.
   */
  writeInOrder<Result>(
    topics: readonly string[],
    write: () => Promise<Result>,
    refuse: (error: BrokerError) => Promise<Result> = (error) => Promise.reject(error),
  ): Promise<Result> {
    if (this.#lastWrite === undefined && topics.every((topic) => this.isAllowed("publish", topic))) return write();
    const answers = this.answersTo("publish", topics);
    return new Promise((resolve, reject) => {
      // The next write waits for this one to start, and not for its commit, so that both can share one.
      const started: Promise<unknown> = Promise.resolve(this.#lastWrite)
        .then(() => this.requireAll(answers))
        .then(
          () => resolve(write()),
          (error) => resolve(refuse(error)),
        )
        .catch(reject)
        .then(() => {
          if (this.#lastWrite === started) this.#lastWrite = undefined;
        });
      this.#lastWrite = started;
    });
  }

  /** Waits for all. One that lapses meanwhile is asked again, so that the allows all hold at one moment. */
  async #settle(asked: readonly Answer[]): Promise<readonly Answer[]> {
    let answers = asked;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      await Promise.all(answers.map(({ settled }) => settled));
      if (answers.every(({ state }) => state !== "lapsed")) return answers;
      answers = answers.map((each) =>
        each.state === "lapsed" ? this.authorizer.findOrAsk(this.subject, each.action, each.topic) : each,
      );
    }
    throw this.authorizer.queue.unavailable();
  }
}

function refusal({ user, action, topic }: Answer): BrokerError {
  const verb = action === "publish" ? "publish to" : "read";
  const message = `The application does not allow ${quote(user)} to ${verb} ${quote(topic)}, and no grant covers it.`;
  return new BrokerError("FORBIDDEN", message, { details: { grant: action, topic } });
}

/** What an allow amounts to. One for publishing is `append`, and so is never the right to close a topic. */
export function asIfAllowed(caller: Caller, action: Action, topics: readonly string[]): Caller {
  if (topics.length === 0) return caller;
  const { user, grants } = caller;
  const grant = action === "publish" ? "append" : "subscribe";
  return { user, grants: { ...grants, [grant]: [...grants[grant], ...topics] } };
}

/** Reserved topics hold replies, which are for their requester alone whatever the application would say. */
export function needsAskingToRead(caller: Caller, pattern: string): boolean {
  return !isReserved(pattern) && !coversPattern(caller, "subscribe", pattern);
}

/** The caller, with a grant to read those of the patterns that the application allows. */
export async function withAllowedReads(caller: HookedCaller, patterns: readonly string[]): Promise<Caller> {
  if (caller.hook === undefined) return caller;
  const asked = patterns.filter((pattern) => needsAskingToRead(caller, pattern));
  return asIfAllowed(caller, "subscribe", await caller.hook.allowedOf("subscribe", asked));
}

/** `checkMayInspect`, where the application may allow what the grants do not. */
export async function authorizeInspection(caller: HookedCaller, pattern: string): Promise<void> {
  if (caller.hook === undefined || !needsAskingToRead(caller, pattern)) checkMayInspect(caller, pattern);
  else await caller.hook.require("subscribe", [pattern]);
}

/** For a write that needs no answer, but must not overtake a publish that is waiting for one. */
export function afterEarlierWrites<Result>({ hook }: HookedCaller, write: () => Promise<Result>): Promise<Result> {
  return hook === undefined ? write() : hook.writeInOrder([], write);
}
