import type { SocketMemory } from "../memory/socket-memory.js";
import type { Subprotocol } from "./subprotocols.js";

/** While a channel has this much unsent, nothing more is read for it. One page can come on top of it. */
export const MAX_UNSENT_BYTES = 256 * 1024;
/** A message up to this many times the request limit is received, so that it can fail alone. A larger one cannot. */
export const OVERSIZE_FACTOR = 4;

/** What carries one connection's messages, whole and in order: a WebSocket, or one peer of a ZeroMQ socket. */
export interface Channel {
  readonly subprotocol: Subprotocol;
  /** False once it is closing, after which nothing may be written. */
  readonly isOpen: boolean;
  /** Above zero only if `onDrain` will follow, since nothing else ends a wait for room. */
  readonly unsentBytes: number;
  /** Its socket's, under a memory limit. */
  readonly memory: SocketMemory | undefined;
  /** Call it once, before the next pass of the event loop. */
  attach(listener: ChannelListener): void;
  /** The peer has been let in. */
  admit?(): void;
  write(runs: readonly MessageRun[]): void;
  /** Holds messages back until `resume`. A few may still come. */
  pause(): void;
  resume(): void;
  /** Tells the peer why, behind all that has been written. */
  close(code: number, reason: string): void;
  /** After `close`: takes nothing more from the peer, and does not wait long for it. */
  hangUp(): void;
  /** Ends it at once. What is unsent is lost. */
  terminate(): void;
}

export interface ChannelListener {
  /** Anything has arrived, even if it is no whole message yet. */
  onBytes(count: number): void;
  onMessage(data: Buffer, isUtf8Checked: boolean): void;
  onPongFrame(payload: string): void;
  onDrain(): void;
  /** The channel has begun to close, perhaps through the peer's fault, and `onClose` will follow. */
  onClosing(): void;
  /** Called once, and last. */
  onClose(): void;
}

/** One message for each body: `prefix`, the body, and a closing brace if there is a prefix. */
export interface MessageRun {
  /** The start of an envelope, shared by all the bodies. */
  prefix: Buffer | undefined;
  bodies: readonly (string | Buffer)[];
  /** Each body is the payload of a ping frame, or of what the channel has in its place. */
  isPing?: boolean;
}
