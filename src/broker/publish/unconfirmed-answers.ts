import { randomBytes } from "node:crypto";
import type { Origin } from "../../rules/publish/repeats.js";
import type { CancelTimer } from "../../runtime/clock.js";
import type { BrokerDeps } from "../deps.js";
import type { AnswerCleanup } from "./answer-cleanup.js";

/** A client is asked to confirm after this many answers or this long, so that it does not pay a ping for each. */
const ASK_AFTER = { answers: 512, ms: 1000 };
/** One connection that never confirms may fill this much of `maxUnconfirmedPublishes`. Then its own oldest go. */
const CONNECTION_SHARE = 1 / 4;

/** What the connection published in one commit. The store keeps and deletes these answers together. */
interface Group {
  readonly id: number;
  answerCount: number;
  /** How many of its answers have not been sent yet. */
  unsentCount: number;
  /** It is left to expire, confirmed or not. See `RepeatableOperation.mayBeRepeat`. */
  isKept: boolean;
}

/**
 * One connection's stored answers to publishes, from their commit until its client has confirmed them. The connection
 * calls `ask` as it sends a ping behind its answers, and `confirm` at the pong.
 */
export class UnconfirmedAnswers {
  readonly connection = randomBytes(12).toString("base64url");
  /** The fields that were answered as repeats. Made on demand. */
  #repeated: Set<string> | undefined;
  #unasked: Group[] = [];
  #asked: Group[] = [];
  #answerCount = 0;
  #sentSinceAsking = 0;
  #hasAsked = false;
  #isDue = false;
  #cancelTimer: CancelTimer | undefined;
  #isClosed = false;

  constructor(
    private readonly deps: BrokerDeps,
    private readonly cleanup: AnswerCleanup,
    private readonly onDue: () => void,
  ) {}

  /** Whether it is time for a ping. */
  get isDue(): boolean {
    return this.#isDue;
  }

  ask(): void {
    const groups = this.#unasked;
    this.#unasked = [];
    for (const group of groups) (group.unsentCount === 0 ? this.#asked : this.#unasked).push(group);
    this.#hasAsked = true;
    this.#isDue = false;
    this.#sentSinceAsking = 0;
    this.#stopTimer();
  }

  confirm(): void {
    for (const { id, answerCount, isKept } of this.#asked.splice(0)) {
      this.#answerCount -= answerCount;
      if (!isKept) this.cleanup.forget(id, answerCount);
    }
  }

  /** What is unconfirmed stays in the store, for the client's next connection. */
  close(): void {
    this.#isClosed = true;
    this.#stopTimer();
  }

  /** For `RepeatableOperation`, as are the next three. */
  wasRepeated(field: string): boolean {
    return this.#repeated?.has(field) ?? false;
  }

  repeated(field: string): void {
    // More than the store keeps cannot all be of use.
    if (this.#repeated?.size === this.deps.settings.maxUnconfirmedPublishes) this.#repeated = undefined;
    this.#repeated ??= new Set();
    this.#repeated.add(field);
  }

  stored(groupId: number, isKept: boolean): Group {
    let group = this.#unasked.at(-1);
    if (group?.id !== groupId) {
      this.#makeRoom();
      group = { id: groupId, answerCount: 0, unsentCount: 0, isKept };
      this.#unasked.push(group);
    }
    group.isKept ||= isKept;
    group.answerCount++;
    group.unsentCount++;
    this.#answerCount++;
    return group;
  }

  sent(group: Group): void {
    group.unsentCount--;
    if (this.#isDue || this.#isClosed) return;
    // The first ping goes at once, since all that arrives before its pong has to be kept.
    if ((group.isKept && !this.#hasAsked) || ++this.#sentSinceAsking >= ASK_AFTER.answers) this.#becomeDue();
    else this.#cancelTimer ??= this.deps.clock.after(ASK_AFTER.ms, () => this.#becomeDue());
  }

  #becomeDue(): void {
    this.#isDue = true;
    this.onDue();
  }

  #stopTimer(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
  }

  /** At the limit, forgets the oldest tenth. Taking one group at a time from so long a list would be slow. */
  #makeRoom(): void {
    const limit = this.deps.settings.maxUnconfirmedPublishes * CONNECTION_SHARE;
    if (this.#answerCount < limit) return;
    for (const groups of [this.#asked, this.#unasked]) {
      let forgotten = 0;
      for (const { id, answerCount } of groups) {
        if (this.#answerCount <= 0.9 * limit) break;
        this.#answerCount -= answerCount;
        this.cleanup.forget(id, answerCount);
        forgotten++;
      }
      groups.splice(0, forgotten);
    }
  }
}

/** An operation that its client will send again, under the same id, if it reconnects before it has the answer. */
export class RepeatableOperation {
  #fieldCount = 0;
  #groups: Group[] | undefined;

  constructor(
    private readonly id: string,
    private readonly answers: UnconfirmedAnswers,
    /**
     * It came before the connection's first pong, as repeats do. A repeat can overtake its original, which a paused
     * broker or a slow link hands over much later. The original must then find the answer, so it is kept even when
     * it has been confirmed.
     */
    readonly mayBeRepeat: boolean,
  ) {}

  /** A mutation's fields run one after another, so a repeat numbers them alike. */
  nextField(user: string | null): Origin {
    const field = this.#fieldCount++ === 0 ? this.id : `${this.id}/${this.#fieldCount}`;
    return { field, connection: this.answers.connection, user, isReused: this.answers.wasRepeated(field) };
  }

  repeated({ field }: Origin): void {
    this.answers.repeated(field);
  }

  stored(groupId: number): void {
    const group = this.answers.stored(groupId, this.mayBeRepeat);
    if (this.#groups === undefined) this.#groups = [group];
    else this.#groups.push(group);
  }

  /** Its answer has been sent, or the client no longer wants it. */
  finished(): void {
    if (this.#groups !== undefined) for (const group of this.#groups) this.answers.sent(group);
  }
}
