import type { Duplex } from "node:stream";
import { setTimeout } from "node:timers";
import { atEndOfPass } from "../../runtime/event-loop.js";
import { noteTraffic } from "../../runtime/heap-growth.js";
import { shareOfMemoryLimit } from "../../runtime/memory-limit.js";

/** A sender that holds no more than this is never held back. */
export const SMALL_BYTES = 8 * 1024;
/** Node reads this much more from a socket that has been paused. */
export const READ_AHEAD_BYTES = 64 * 1024;
/** How long others wait for the first in line to finish a request. */
const TURN_MS = 5000;
/** A socket cannot be held back before its first reads, so enough senders pass any budget. */
const DROP_AT_TIMES_BUDGET = 2;

const budgetBytes = (): number => shareOfMemoryLimit(1 / 16);

/**
 * What has come on each socket and is not yet parsed. While the budget is used up, large senders take turns: only the
 * first in line is read, so that some request always gets whole.
 */
export class ReceivedBytes {
  #total = 0;
  readonly #held = new Map<Duplex, number>();
  /** The sockets that hold more than a little, oldest first. */
  readonly #line = new Set<Duplex>();
  readonly #waiting = new Map<Duplex, (() => void)[]>();
  #turn: { socket: Duplex } | undefined;
  #isCheckDue = false;

  constructor(private readonly drop: (socket: Duplex) => void) {}

  add(socket: Duplex, bytes: number): void {
    const held = Math.max((this.#held.get(socket) ?? 0) + bytes, 0);
    this.#total += held - (this.#held.get(socket) ?? 0);
    if (held === 0) this.#held.delete(socket);
    else this.#held.set(socket, held);
    if (held > SMALL_BYTES) this.#line.add(socket);
    if (bytes > 0) noteTraffic(bytes);
    if (this.#waiting.size > 0 || this.#total > budgetBytes()) this.#checkSoon();
    // The newcomer goes, since what another has sent would stay in memory until this pass of the event loop ends.
    if (bytes > 0 && held > SMALL_BYTES && this.#mustDrop(socket)) this.drop(socket);
  }

  /** Call this when a request has left for the parser. */
  endTurn(socket: Duplex): void {
    this.#line.delete(socket);
    if (this.#turn?.socket === socket) this.#turn = undefined;
  }

  forget(socket: Duplex): void {
    this.endTurn(socket);
    this.add(socket, -(this.#held.get(socket) ?? 0));
    this.#resume(socket);
  }

  /** Undefined if more may be read from the socket now. */
  waitForRoom(socket: Duplex): Promise<void> | undefined {
    const isSmall = (this.#held.get(socket) ?? 0) <= SMALL_BYTES;
    if (isSmall || this.#total <= budgetBytes() || socket === this.#first) return undefined;
    this.#checkSoon();
    return new Promise((resolve) => this.#waiting.set(socket, [...(this.#waiting.get(socket) ?? []), resolve]));
  }

  get #first(): Duplex | undefined {
    return this.#line.values().next().value;
  }

  #checkSoon(): void {
    if (this.#isCheckDue) return;
    this.#isCheckDue = true;
    atEndOfPass(() => {
      this.#isCheckDue = false;
      // Not at once, since a message that is whole leaves its socket's count just before it joins its queue's.
      for (const socket of this.#line) if (!this.#held.has(socket)) this.endTurn(socket);
      let room = budgetBytes() - this.#total;
      for (const socket of this.#waiting.keys()) {
        if (room <= 0) break;
        room -= READ_AHEAD_BYTES;
        this.#resume(socket);
      }
      if (this.#waiting.size === 0 && this.#othersBytes <= budgetBytes()) this.#turn = undefined;
      else this.#beginTurn();
    });
  }

  #beginTurn(): void {
    const socket = this.#first;
    if (socket === undefined || this.#turn?.socket === socket) return;
    const turn = { socket };
    this.#turn = turn;
    this.#resume(socket);
    setTimeout(() => this.#turn === turn && this.drop(socket), TURN_MS).unref();
  }

  #resume(socket: Duplex): void {
    for (const resume of this.#waiting.get(socket) ?? []) resume();
    this.#waiting.delete(socket);
  }

  #mustDrop(socket: Duplex): boolean {
    const bytes = this.#othersBytes + this.#waiting.size * READ_AHEAD_BYTES;
    return socket !== this.#first && bytes > budgetBytes() * DROP_AT_TIMES_BUDGET;
  }

  /** All but the first in line's, so that one huge request costs nobody a connection. */
  get #othersBytes(): number {
    return this.#total - (this.#held.get(this.#first as Duplex) ?? 0);
  }
}
