import { setTimeout as sleep } from "node:timers/promises";
import type { Connection } from "./connection.js";
import { TOPIC } from "./events.js";
import type { ConnectionPool } from "./pool.js";
import { publishOne } from "./publishing.js";

const POLL_INTERVAL_MS = 20;

interface Member {
  received: number;
  lastMessageId: number;
}

/** Live subscribers to one topic, each on a socket of its own, and the publisher that feeds them. */
export class Audience {
  private readonly members: Member[] = [];
  /** By position in the stream: the messages that somebody has yet to receive. */
  private readonly pending = new Map<number, { missing: number; resolve(): void }>();
  private published = 0;
  private highestId = 0;

  static async gather(pool: ConnectionPool, size: number): Promise<Audience> {
    const audience = new Audience(await pool.connect());
    for (let index = 0; index < size; index++) audience.join(await pool.connect());
    await audience.waitUntilLive();
    return audience;
  }

  private constructor(private readonly publisher: Connection) {}

  /** Publishes one message, and resolves once it is answered and the slowest subscriber has it. */
  async broadcast(): Promise<void> {
    const position = ++this.published;
    const delivered = new Promise<void>((resolve) => {
      this.pending.set(position, { missing: this.members.length, resolve });
    });
    const id = await publishOne(this.publisher);
    this.highestId = Math.max(this.highestId, id);
    await delivered;
  }

  /** Ids only rise, so the right count and the right last id mean that nothing was lost or repeated. */
  verify(): void {
    for (const { received, lastMessageId } of this.members) {
      if (received !== this.published || lastMessageId !== this.highestId) {
        throw new Error(
          `A subscriber got ${received} messages up to ${lastMessageId}, not ${this.published} up to ${this.highestId}.`,
        );
      }
    }
  }

  private join(connection: Connection): void {
    const member: Member = { received: 0, lastMessageId: 0 };
    this.members.push(member);
    connection.subscribe({ topics: [TOPIC] }, (messageId) => {
      member.lastMessageId = messageId;
      const message = this.pending.get(++member.received);
      if (message && --message.missing === 0) {
        this.pending.delete(member.received);
        message.resolve();
      }
    });
  }

  // The protocol does not say when a subscription has started, so publish markers until everyone has seen one.
  // Then let the last marker reach everyone, so that counting starts from silence.
  private async waitUntilLive(): Promise<void> {
    do {
      this.highestId = await publishOne(this.publisher);
      await pause();
    } while (this.members.some(({ received }) => received === 0));
    while (this.members.some(({ lastMessageId }) => lastMessageId !== this.highestId)) await pause();
    for (const member of this.members) member.received = 0;
  }
}

// Unreferenced, so that a wait which a failure has cut short does not keep the process alive.
function pause(): Promise<void> {
  return sleep(POLL_INTERVAL_MS, undefined, { ref: false });
}
