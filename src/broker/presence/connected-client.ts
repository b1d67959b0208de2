import type { PatternSet } from "../../model/topics/topics.js";
import type { ConnectionRecord } from "../../store/store.js";

/** A live subscription or a waiting read. */
export interface Listener {
  readonly patterns: PatternSet;
  readonly consumer: string | undefined;
}

/** One client's connection, and what it is listening to. */
export class ConnectedClient {
  readonly listeners = new Set<Listener>();

  constructor(
    /** In the order of connecting. */
    readonly id: string,
    readonly user: string | null,
    readonly transport: string,
    readonly connectedAt: number,
  ) {}

  toRecord(): ConnectionRecord {
    const { id, user, transport, connectedAt } = this;
    const listeners = [...this.listeners];
    const topics = [...new Set(listeners.flatMap(({ patterns }) => patterns.patterns))].sort();
    const consumers = [...new Set(listeners.flatMap(({ consumer }) => consumer ?? []))].sort();
    return { id, user, transport, connectedAt, topics, consumers };
  }
}
