import { waitToParse } from "../memory-reservation.js";

export interface Pending {
  readonly bytes: number;
  /** Whether it has still to be parsed, for which it needs a turn at the intake. */
  readonly isUnread: boolean;
  handle(): void;
}

export interface BacklogOwner {
  canHandle(): boolean;
  /** The first message has been given its turn. Call `drain` at once, or it is lost. */
  onTurn(): void;
}

/** One socket's messages that must wait, in order: behind the handshake, for room, or for the intake. */
export class Backlog {
  readonly #pending: Pending[] = [];
  #turn: "none" | "awaited" | "given" = "none";
  bytes = 0;

  constructor(private readonly owner: BacklogOwner) {}

  get isEmpty(): boolean {
    return this.#pending.length === 0;
  }

  get awaitsTurn(): boolean {
    return this.#turn === "awaited";
  }

  push(pending: Pending): void {
    this.#pending.push(pending);
    this.bytes += pending.bytes;
  }

  drain(): void {
    while (!this.isEmpty && this.owner.canHandle()) {
      const first = this.#pending[0] as Pending;
      if (first.isUnread && !this.#takeTurn(first.bytes)) return;
      this.#pending.shift();
      this.bytes -= first.bytes;
      first.handle();
    }
  }

  #takeTurn(bytes: number): boolean {
    if (this.#turn === "awaited") return false;
    const turn = this.#turn === "given" ? undefined : waitToParse(bytes);
    this.#turn = turn === undefined ? "none" : "awaited";
    turn?.then(() => {
      this.#turn = "given";
      this.owner.onTurn();
      if (this.#turn === "given") this.#turn = "none";
    });
    return turn === undefined;
  }
}
