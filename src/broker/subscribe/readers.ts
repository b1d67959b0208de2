import { BrokerError, badInput, hasCode } from "../../model/errors.js";
import { type SelectionInput, toSelection } from "../../model/filter/selection.js";
import { type Caller, isGranted } from "../../model/grants.js";
import { OLDEST, type Position, positionAfter } from "../../model/position.js";
import { repliedTo } from "../../model/topics/replies.js";
import { stopWithin } from "../../runtime/abort.js";
import { asIfAllowed } from "../access/caller-hook.js";
import { Permit, patternsToAsk } from "../access/permit.js";
import type { RevokedTokens } from "../access/revoked-tokens.js";
import { checkLimit, checkWait } from "../arguments.js";
import type { BrokerDeps, WaitingCaller } from "../deps.js";
import { digestOf } from "../digest.js";
import type { Log } from "../log/log.js";
import { retryWhileUnavailable, waitUntilAvailable } from "../outages.js";
import type { Presence } from "../presence/presence.js";
import type { ResumeRecord, ResumeRecords } from "../resume/resume-records.js";
import { readBackwards } from "./backwards.js";
import { type Latest, type Page, type PageSize, shareOf } from "./page.js";
import { Tail, type TailOptions } from "./tail.js";

/** What every reader of the log may ask for. Times are epoch milliseconds. */
export interface ReadRequest extends SelectionInput {
  lastMessageId?: string | null;
  since?: number | null;
  until?: number | null;
  latestPerKey?: boolean | null;
}

export interface HistoryRequest extends ReadRequest {
  before?: string | null;
  newestFirst: boolean;
  limit: number;
  waitMs: number;
}

export interface SubscribeRequest extends ReadRequest {
  /** If given, a later request with the same id, user and selection goes on from the last confirmed position. */
  resumeId?: string;
  /** Stands in for `resumeId`. Its record outlives the subscription, so that a restarted client finds it. */
  resumeKey?: string | null;
  onGap?: string | null;
  /** Completes at the head that the log has when it starts. */
  endsAtHead?: boolean;
}

export interface Subscription {
  tail: Tail;
  resumeRecord: ResumeRecord | undefined;
  permit: Permit | undefined;
}

/** Turns readers' requests into pages and tails of the log. */
export class Readers {
  constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
    private readonly resumeRecords: ResumeRecords,
    private readonly presence: Presence,
    private readonly revokedTokens: RevokedTokens,
  ) {}

  async history(caller: WaitingCaller, request: HistoryRequest): Promise<Page> {
    const { deps, log } = this;
    const { before, since = null, until = null } = request;
    const size = {
      limit: checkLimit(request.limit, deps.settings),
      maxBytes: shareOf(deps.settings.maxPageBytes, caller),
    };
    const waitMs = checkWait(request.waitMs, deps.settings);
    const asked = patternsToAsk(caller, request.topics, deps.settings);
    const selection = toSelection(request, asIfAllowed(caller, "subscribe", asked), deps.settings);
    await caller.hook?.require("subscribe", asked);
    await this.#checkReplies(caller, request);
    const after = await log.requested(request.lastMessageId, since);
    const through = before == null ? undefined : await log.justBefore(log.parsePosition(before, "before").id);
    const options: TailOptions = { selection, after, through, since, until, latest: this.#latestFor(request, after) };
    if (!request.newestFirst) return this.#readForwards(caller, asked, options, size, waitMs);
    if (waitMs > 0) throw badInput("wait cannot go with newestFirst, which reads away from new messages. Drop one.");
    return readIfAllowed(caller, asked, () => readBackwards(deps, log, options, size));
  }

  /**
   * Starts from now, unless the request says otherwise, and waits out any outage of the store. The caller must close
   * the tail and the permit, and end the resume record.
   */
  async subscribe(caller: WaitingCaller, request: SubscribeRequest): Promise<Subscription> {
    const { deps, log } = this;
    const { lastMessageId, resumeKey, latestPerKey, since = null, until = null } = request;
    const withRetry = <Result>(step: () => Promise<Result>): Promise<Result> =>
      retryWhileUnavailable(deps.store, caller, step);
    const asked = patternsToAsk(caller, request.topics, deps.settings);
    const selection = toSelection(request, asIfAllowed(caller, "subscribe", asked), deps.settings);
    if (resumeKey?.trim() === "") throw badInput("resumeKey is empty. Make up a name that no other subscriber uses.");
    const isFromNow = lastMessageId == null && since === null && !latestPerKey;
    // Ask for the head before any await, or a publish sent right after this request could commit first and be missed.
    // During an outage, use the last head seen: starting early is safe, and starting late could miss messages.
    const now = isFromNow ? log.now().catch(() => log.head) : undefined;
    const identity = [selection.identity, since, until, ...(latestPerKey ? ["latest"] : [])];
    const isNamed = resumeKey != null;
    const name = isNamed ? `key ${resumeKey}` : request.resumeId;
    const key = name === undefined ? undefined : digestOf(caller.user, name, ...identity);
    if (asked.length > 0) await this.#authorize(caller, asked, request, key);
    await withRetry(async () => this.#checkReplies(caller, request));
    const start = now ? positionAfter(await now) : await withRetry(() => log.requested(lastMessageId, since));
    const latest = this.#latestFor(request, start);

    const withSnapshot = { ...start, snapshotId: latest?.snapshotId ?? 0 };
    // Any other subscription starts again where it asked to, which costs repeats and no loss.
    const failsIfEvicted = isFromNow && request.onGap !== "SKIP";
    const resumeRecord =
      key === undefined
        ? undefined
        : await withRetry(() => this.resumeRecords.open(key, caller.user, withSnapshot, { isNamed, failsIfEvicted }));
    const after =
      resumeRecord !== undefined && (isFromNow || resumeRecord.position.id >= start.id)
        ? resumeRecord.position
        : withSnapshot;
    const through = request.endsAtHead ? log.head : undefined;
    const options = {
      selection,
      after,
      through,
      since,
      until,
      latest: latest && { ...latest, snapshotId: after.snapshotId },
    };
    try {
      const tail = await withRetry(() => Tail.open(deps, log, options));
      tail.onClose = this.presence.listen(caller, selection.patterns);
      return { tail, resumeRecord, permit: Permit.for(caller, asked) };
    } catch (error) {
      resumeRecord?.release();
      throw error;
    }
  }

  /** Waits out an outage of the application, unless the subscription is known to be new and so has nothing to lose. */
  async #authorize(
    caller: WaitingCaller,
    asked: string[],
    request: SubscribeRequest,
    key: string | undefined,
  ): Promise<void> {
    const { store, clock } = this.deps;
    const ask = async (): Promise<unknown> => caller.hook?.require("subscribe", asked);
    await ask().catch(async (error: unknown) => {
      if (!hasCode(error, "UNAVAILABLE") || request.endsAtHead) throw error;
      if (key !== undefined && (request.lastMessageId ?? "0") === "0") {
        const findRecord = (): Promise<boolean> => store.run("hasResumeRecord", key, clock.now());
        if (!(await retryWhileUnavailable(store, caller, findRecord))) throw error;
      }
      await waitUntilAvailable(error, store, caller);
      await retryWhileUnavailable(store, caller, ask);
    });
  }

  /**
   * Refuses a caller who asks for someone else's replies. This only gives a clear error: `mayRead` is what keeps
   * replies private, even once the message that they answer is gone.
   */
  async #checkReplies(caller: Caller, { topics }: ReadRequest): Promise<void> {
    for (const topic of topics) {
      const id = isGranted(caller, "subscribe", topic) ? undefined : repliedTo(topic);
      const [request] = id === undefined ? [] : (await this.deps.store.reads.messagesById([id], 1)).messages;
      if (request === undefined || request.requester === caller.user) continue;
      throw new BrokerError("FORBIDDEN", `Only the publisher of the message ${id}, or an admin, may read its replies.`);
    }
  }

  /** A position with a snapshot id comes from an interrupted first read, which continues with the same snapshot. */
  #latestFor({ latestPerKey }: ReadRequest, { id, snapshotId }: Position): Latest | undefined {
    return latestPerKey
      ? { snapshotId: snapshotId || this.log.head, isFresh: id === OLDEST || snapshotId !== 0 }
      : undefined;
  }

  async #readForwards(
    caller: WaitingCaller,
    asked: string[],
    options: TailOptions,
    size: PageSize,
    waitMs: number,
  ): Promise<Page> {
    const tail = await Tail.open(this.deps, this.log, options);
    const permit = waitMs > 0 ? Permit.for(caller, asked) : undefined;
    permit?.whenRefused(() => tail.close());
    const stop = stopWithin(this.deps.clock, waitMs, caller.signal, () => {
      tail.close();
      permit?.close();
    });
    try {
      for (;;) {
        const page = await readIfAllowed(caller, asked, () => tail.read(size));
        if (waitMs > 0) await this.revokedTokens.checkIfLagging(caller.token);
        if (hasContent(page) || waitMs === 0 || caller.signal.aborted) return page;
        tail.onClose ??= this.presence.listen(caller, options.selection.patterns);
        if (!(await tail.ready().then(permit?.gate))) return page;
      }
    } finally {
      stop();
    }
  }
}

/** A caller can put its read off for long, by not taking earlier results, so its allows are checked again then. */
function readIfAllowed(
  { hook, withBackpressure }: WaitingCaller,
  asked: string[],
  read: () => Promise<Page>,
): Promise<Page> {
  return withBackpressure(() => hook?.require("subscribe", asked)?.then(read) ?? read());
}

export function hasContent({ messages, removed, gap }: Page): boolean {
  return messages.length > 0 || removed.length > 0 || gap !== null;
}
