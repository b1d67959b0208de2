import type { DropCause } from "../../model/consumers/drop-cause.js";
import { isReserved } from "../../model/topics/topics.js";
import type { MessageSummary, RemovalMark, TopicRow } from "../ports/retention-rows.js";
import type { LogState, Tx } from "../ports/tx.js";
import { noteLostJobs, type RemovedMessage } from "./lost-jobs.js";

/** Why a message is removed, which decides who is told of a gap. "settled" is retention, once no consumer needs it. */
export type RemovalCause =
  | "settled"
  | Extract<DropCause, "max_age" | "topic_closed" | "cap" | "ttl" | "compaction" | "message_deleted" | "topic_deleted">;

/** Someone chose to withdraw these messages, so no gap is reported. */
const SILENT_CAUSES: readonly RemovalCause[] = ["ttl", "compaction", "message_deleted"];

/**
 * Every removal of messages goes through this, so that topics' counts stay right, readers get their removal marks, and
 * lost jobs are counted. It changes `log` and the topic rows in place, and the caller saves them.
 */
export class Remover {
  readonly #ids = new Set<number>();
  readonly #maybeNeeded: RemovedMessage[] = [];
  readonly #marks = new Map<string, RemovalMark>();

  constructor(
    readonly tx: Tx,
    private readonly log: LogState,
    readonly now: number,
  ) {}

  remove(topic: TopicRow, summary: MessageSummary, cause: RemovalCause): void {
    if (this.#ids.has(summary.id)) return;
    this.#ids.add(summary.id);
    topic.messageCount--;
    this.log.messageCount--;
    topic.bytes -= summary.bytes;
    this.log.messageBytes -= summary.bytes;
    // An expired message is never a gap, even if retention removes it before expiry does.
    const hasExpired = summary.expiresAt !== null && summary.expiresAt <= this.now;
    if (cause !== "settled") this.#maybeNeeded.push({ ...summary, cause: hasExpired ? "ttl" : cause });
    if (hasExpired || SILENT_CAUSES.includes(cause)) return;
    // Each request has its own reply topic, so marks for those would crowd out the rest. Replies are read from the
    // start, which needs no mark.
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
      reason: cause === "topic_deleted" ? "DELETED" : "RETENTION",
    });
  }

  /** Call this before removing keyed messages out of order, or older values of their keys would become the latest. */
  async markOlderValuesSuperseded(summaries: readonly MessageSummary[]): Promise<void> {
    const keyed = summaries.filter((summary) => summary.key !== null).map((summary) => summary.id);
    if (keyed.length === 0) return;
    const going = new Set(keyed);
    const staying = (await this.tx.predecessors(keyed)).map((summary) => summary.id).filter((id) => !going.has(id));
    if (staying.length > 0) await this.tx.markSuperseded(staying);
  }

  /** For topics that have no messages left. */
  deleteTopics(topics: readonly TopicRow[]): Promise<void> {
    this.log.topicCount -= topics.length;
    return this.tx.deleteTopics(topics.map(({ name }) => name));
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
    await noteLostJobs(tx, this.#maybeNeeded.splice(0));
    await Promise.all([tx.deleteMessages(ids), tx.addChecksOfRemoval(ids, log.lastRemoval), tx.saveMarks(marks)]);
    return ids.length;
  }
}
