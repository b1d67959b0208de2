import { CloseCode } from "graphql-ws";
import { yieldToEventLoop } from "../../../runtime/event-loop.js";
import { TimeSlice } from "../../../runtime/scheduler.js";
import type { Services } from "../../services.js";
import { SERVICE_RESTART } from "../../session/close-codes.js";
import { Connections } from "../../session/connections.js";
import { isInit, PING } from "./messages.js";
import { PeerChannel } from "./peer-channel.js";
import type { Router } from "./router.js";

/** A new peer sends connection_init at once. One that is silent for this long has probably reconnected unawares. */
const NUDGE_MS = 500;
/** libzmq drops the notice of a disconnect if that peer's queue is full, which would leave its closed link here. */
const SWEEP_MS = 600_000;
const TIME_SLICE_MS = 10;
const LEAST_HELD_BYTES = 32 * 1024 * 1024;

/** Sorts what a ROUTER socket receives by peer, and gives each peer that sends connection_init a connection. */
export class ZeroMQEndpoint {
  readonly #connections: Connections;
  /** By routing id. A closed one stays, so that what its peer sends before it reads the close gets no second one. */
  readonly #links = new Map<string, PeerChannel>();
  readonly #nudges = new Map<string, NodeJS.Timeout>();
  readonly #sweeper: NodeJS.Timeout;
  readonly #closedLinks = new WeakSet<PeerChannel>();
  #isStopping = false;

  constructor(
    private readonly services: Services,
    private readonly router: Router,
  ) {
    this.#connections = new Connections(services);
    this.#sweeper = setInterval(() => this.#sweep(), SWEEP_MS);
    this.#receiveAll().catch(services.report);
  }

  /** Closes each session in a way that clients retry, and then the socket. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    clearInterval(this.#sweeper);
    await this.#connections.stop();
    for (const routingId of [...this.#links.keys(), ...this.#nudges.keys()]) this.#forget(routingId);
    this.router.close();
  }

  terminate(): void {
    this.#connections.terminate();
  }

  async #receiveAll(): Promise<void> {
    const slice = new TimeSlice(TIME_SLICE_MS);
    while (!this.router.closed) {
      try {
        const [routingId, ...frames] = await this.router.receive();
        if (!this.router.closed) slice.measure(() => this.#receive(routingId as Buffer, frames));
        // A message that is already there is received without a pass of the event loop.
        if (slice.isSpent) await yieldToEventLoop();
      } catch (error) {
        if (!this.router.closed) this.services.report(error);
        await yieldToEventLoop();
      }
    }
  }

  #receive(routingId: Buffer, frames: Buffer[]): void {
    const key = routingId.toString("latin1");
    const data = frames.at(-1) as Buffer;
    if (frames.length === 1 && data.length === 0) {
      this.#peerCameOrWent(key, routingId);
      return;
    }
    const isDelimited = frames.length > 1 && frames[0]?.length === 0;
    const envelope = isDelimited ? [routingId, Buffer.alloc(0)] : [routingId];
    const { maxUnauthenticatedBytes } = this.services.authenticator.settings;
    let channel = this.#links.get(key);
    if (!channel?.isOpen && this.#isStopping) return;
    if (!channel?.isOpen && isInit(data, maxUnauthenticatedBytes)) {
      channel = this.#newLink(key, envelope);
      this.#connections.open(channel);
    }
    if (frames.length > envelope.length) {
      (channel ?? this.#newLink(key, envelope)).close(CloseCode.BadRequest, "Send each message as one frame");
    } else if (channel === undefined) {
      this.#newLink(key, envelope).close(SERVICE_RESTART, "There is no session. Start again with connection_init");
    } else {
      channel.receive(data);
    }
  }

  /** Either way its session is over. If it came, its answer to a ping will show whether it knows that. */
  #peerCameOrWent(key: string, routingId: Buffer): void {
    this.#forget(key);
    const nudge = async (): Promise<void> => {
      this.#nudges.delete(key);
      // This fails if it went.
      await this.router.send([routingId, PING]).catch(() => undefined);
    };
    this.#nudges.set(key, setTimeout(nudge, NUDGE_MS));
  }

  #newLink(key: string, envelope: Buffer[]): PeerChannel {
    this.#forget(key);
    const maxHeldBytes = Math.max(this.services.broker.settings.maxRequestBytes, LEAST_HELD_BYTES);
    const channel = new PeerChannel(this.router, envelope, maxHeldBytes);
    this.#links.set(key, channel);
    return channel;
  }

  #forget(key: string): void {
    this.#links.get(key)?.abandon();
    this.#links.delete(key);
    clearTimeout(this.#nudges.get(key));
    this.#nudges.delete(key);
  }

  /** Forgets the links that had already sent their close at the last sweep. */
  #sweep(): void {
    for (const [key, channel] of this.#links) {
      if (this.#closedLinks.has(channel)) this.#links.delete(key);
      else if (!channel.isOpen && channel.unsentBytes === 0) this.#closedLinks.add(channel);
    }
  }
}
