import type { Log } from "../log.js";
import type { Runtime } from "../runtime.js";
import { Line } from "./line.js";

/** A worker that is attached to a line, whether or not it is waiting just now. */
export interface Member {
  /** The consumer has changed in a way that may have ended the member's leases. */
  onChange(): void;
}

/** A line for each consumer that has workers attached here. Any other consumer costs nothing. */
export class Lines {
  readonly #lines = new Map<string, { line: Line; members: Set<Member> }>();

  constructor(
    private readonly runtime: Runtime,
    private readonly log: Log,
  ) {}

  has(consumer: string): boolean {
    return this.#lines.has(consumer);
  }

  join(consumer: string, member: Member): Line {
    const entry = this.#lines.get(consumer) ?? { line: new Line(this.runtime, this.log, consumer), members: new Set() };
    this.#lines.set(consumer, entry);
    entry.members.add(member);
    return entry.line;
  }

  part(consumer: string, member: Member): void {
    const entry = this.#lines.get(consumer);
    if (!entry?.members.delete(member) || entry.members.size > 0) return;
    entry.line.close();
    this.#lines.delete(consumer);
  }

  /** The consumer may have work. */
  nudge(consumer: string): void {
    this.#lines.get(consumer)?.line.nudge();
  }

  /** Anything about the consumer may have changed. */
  changed(consumer: string): void {
    this.nudge(consumer);
    for (const member of this.#lines.get(consumer)?.members ?? []) member.onChange();
  }
}
