import { isUtf8 } from "node:buffer";
import { type Message, MessageType } from "graphql-ws";
import { parseLeavingPayloads } from "../../graphql/execute/payload-texts.js";
import { type BrokerError, hasCode } from "../../model/errors.js";
import type { Json } from "../../model/json/json.js";
import { parseJson } from "../../model/json/parse.js";
import type { Limits } from "../../model/limits.js";
import { MemoryReservation, requestTooLarge } from "../memory-reservation.js";
import type { Channel } from "./channel.js";
import type { BacklogOwner } from "./pending-messages.js";
import { Backlog, type Pending } from "./pending-messages.js";

/** With this much input waiting, the link is paused. */
const MAX_BACKLOG_BYTES = 256 * 1024;
/** Up to this size a message is parsed as it comes. The limits on its socket are bound enough. */
const TINY_MESSAGE_BYTES = 1024;

export interface ReceptionOwner extends BacklogOwner {
  /** Deals with a message that need not wait its turn. False if it is not one. */
  handleAtOnce(message: Message, bytes: number): boolean;
  /** Takes the others, in order. It releases `reservation`. */
  handle(message: Message, bytes: number, reservation?: MemoryReservation): void;
  onOversized(data: Buffer, error: BrokerError): void;
  onInvalid(): void;
  onGoodbye(): void;
  /** If so, a message that would have to wait is dropped. */
  isStopping(): boolean;
}

/** Decides when each of a link's messages is parsed and handled, and pauses the link while too many wait. */
export class ReceiveQueue {
  readonly #backlog: Backlog;

  constructor(
    private readonly limits: Limits,
    private readonly channel: Channel,
    private readonly owner: ReceptionOwner,
  ) {
    this.#backlog = new Backlog(owner);
  }

  get awaitsTurn(): boolean {
    return this.#backlog.awaitsTurn;
  }

  /** Whether so little waits that a paused link may go on. */
  get hasRoom(): boolean {
    return this.#backlog.bytes <= MAX_BACKLOG_BYTES / 2;
  }

  /** With `mayBeInit` it is parsed now, whatever its size. */
  receive(data: Buffer, isUnchecked: boolean, mayBeInit: boolean): void {
    if (data.length > this.limits.maxRequestBytes) {
      this.owner.onOversized(data, requestTooLarge(this.limits));
    } else if (this.#isTiny(data) || mayBeInit) {
      this.#read(data, isUnchecked, this.#backlog.isEmpty && this.owner.canHandle());
    } else {
      this.#deferUnread(data, isUnchecked);
    }
  }

  drain(): void {
    this.#backlog.drain();
  }

  #isTiny({ length }: Buffer): boolean {
    return length <= Math.min(TINY_MESSAGE_BYTES, this.limits.maxRequestValues);
  }

  #read(data: Buffer, isUnchecked: boolean, isNext: boolean): void {
    const { owner } = this;
    const bytes = data.length;
    const reservation = this.#isTiny(data) ? undefined : new MemoryReservation(bytes, this.limits);
    const message = this.#parse(data, isUnchecked, reservation);
    if (isNext && typeof message === "object" && message.type === MessageType.Subscribe) {
      owner.handle(message, bytes, reservation);
      return;
    }
    reservation?.release();
    if (message === undefined) return;
    if (message === "goodbye") owner.onGoodbye();
    else if (owner.handleAtOnce(message, bytes)) return;
    else if (isNext) owner.handle(message, bytes);
    else if (reservation === undefined)
      this.#defer({ bytes, isUnread: false, handle: () => owner.handle(message, bytes) });
    else this.#deferUnread(data, isUnchecked);
  }

  /** Undefined if it has been refused. */
  #parse(
    data: Buffer,
    isUnchecked: boolean,
    reservation: MemoryReservation | undefined,
  ): Message | "goodbye" | undefined {
    try {
      // Decoding would put U+FFFD in a payload without a word.
      if (isUnchecked && !isUtf8(data)) throw new Error("Not UTF-8");
      return this.channel.subprotocol.translate(this.#toJson(data, reservation));
    } catch (error) {
      if (hasCode(error, "LIMIT_EXCEEDED")) this.owner.onOversized(data, error);
      else this.owner.onInvalid();
      return undefined;
    }
  }

  #toJson(data: Buffer, reservation: MemoryReservation | undefined): Json {
    const publish = parseLeavingPayloads(data, this.limits);
    if (publish !== undefined) {
      reservation?.admitValues(publish.values);
      return publish.message;
    }
    const text = data.toString();
    reservation?.admit(text);
    return parseJson(text);
  }

  /** As bytes it takes no heap, and parsed it could take thirty times its size. */
  #deferUnread(data: Buffer, isUnchecked: boolean): void {
    this.#defer({ bytes: data.length, isUnread: true, handle: () => this.#read(data, isUnchecked, true) });
  }

  #defer(pending: Pending): void {
    if (this.owner.isStopping()) return;
    this.#backlog.push(pending);
    this.#backlog.drain();
    if (this.#backlog.bytes > MAX_BACKLOG_BYTES) this.channel.pause();
  }
}
