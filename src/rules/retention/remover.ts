import { isReserved } from "../../model/topics/topics.js";
import type { MessageSummary, RemovalMark, TopicRow } from "../ports/retention-rows.js";
import type { LogState, Tx } from "../ports/tx.js";

/** Why a message goes. */
export type Cause =
  /** Its ttl, compaction or `deleteMessage`. Nobody is owed it any more. */
  | "silent"
  /** Retention, when every consumer has settled it. Other readers may still be owed it. */
  | "settled"
  /** Retention, whatever consumers have done with it. */
  | "forced"
  /** `deleteTopic`. */
  | "deleted";

/**
 * The one way that messages leave the log, so that none can go without its topic's counts and a mark for its readers.
 * It changes `log` and the topics' rows in place, and the caller saves them.
 */
export class Remover {
  readonly #ids = new Set<number>();
  readonly #marks = new Map<string, RemovalMark>();

  constructor(
    readonly tx: Tx,
    private readonly log: LogState,
    readonly now: number,
  ) {}

  remove(topic: TopicRow, summary: MessageSummary, cause: Cause): void {
    if (this.#ids.has(summary.id)) return;
    this.#ids.add(summary.id);
    topic.messageCount--;
    topic.bytes -= summary.bytes;
    // Nobody is owed a message whose ttl has passed, whatever gets to it first.
    if (cause === "silent" || (summary.expiresAt !== null && summary.expiresAt <= this.now)) return;
    // A reply has a topic to itself, and is looked for from the start. Marks for those would crowd out the others.
    if (isReserved(topic.name)) return;

    const isForced = cause === "settled" ? 0 : 1;
    const earlier = this.#marks.get(`${isForced} ${topic.name}`);
    if (earlier !== undefined && earlier.throughId > summary.id) return;
    this.#marks.set(`${isForced} ${topic.name}`, {
      topic: topic.name,
      removal: 0,
      isForced,
      fromId: topic.createdId,
      throughId: summary.id,
      createdAt: summary.createdAt,
      reason: cause === "deleted" ? "DELETED" : "RETENTION",
    });
  }

  /** Call this before removing keyed messages out of order, or older values of their keys would become the latest. */
  async keepSuperseding(summaries: readonly MessageSummary[]): Promise<void> {
    const keyed = summaries.filter((summary) => summary.key !== null).map((summary) => summary.id);
    if (keyed.length === 0) return;
    const going = new Set(keyed);
    const staying = (await this.tx.predecessors(keyed)).map((summary) => summary.id).filter((id) => !going.has(id));
    if (staying.length > 0) await this.tx.markSuperseded(staying);
  }

  /** Returns how many messages it removed. */
  async flush(): Promise<number> {
    const ids = [...this.#ids];
    if (ids.length === 0) return 0;
    const { log, tx } = this;
    log.lastRemoval = Math.max(log.lastRemoval + 1, this.now * 1000);
    log.removedThrough = ids.reduce((highest, id) => Math.max(highest, id), log.removedThrough);
    const marks = [...this.#marks.values()].map((mark) => ({ ...mark, removal: log.lastRemoval }));
    this.#ids.clear();
    this.#marks.clear();
    await Promise.all([tx.deleteMessages(ids), tx.saveMarks(marks)]);
    return ids.length;
  }
}
