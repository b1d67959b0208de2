import type { PatternSet } from "../../model/topics/topics.js";
import type { ConnectionRecord } from "../../store/store.js";

/** A live subscription or a waiting read. */
export interface Listening {
  readonly patterns: PatternSet;
  readonly consumer: string | undefined;
}

/** One client's connection, and what it is listening to. */
export class Attendee {
  readonly listenings = new Set<Listening>();

  constructor(
    /** In the order of connecting. */
    readonly id: string,
    readonly user: string | null,
    readonly transport: string,
    readonly connectedAt: number,
  ) {}

  toRecord(): ConnectionRecord {
    const { id, user, transport, connectedAt } = this;
    const listenings = [...this.listenings];
    const topics = [...new Set(listenings.flatMap(({ patterns }) => patterns.patterns))].sort();
    const consumers = [...new Set(listenings.flatMap(({ consumer }) => consumer ?? []))].sort();
    return { id, user, transport, connectedAt, topics, consumers };
  }
}
