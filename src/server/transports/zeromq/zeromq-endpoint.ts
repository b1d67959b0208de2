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
const PROBE_DELAY_MS = 500;
/** libzmq drops the notice of a disconnect if that peer's queue is full, which would leave its closed channel here. */
const CLEANUP_INTERVAL_MS = 600_000;
const TIME_SLICE_MS = 10;
const MIN_RECEIVED_BYTES = 32 * 1024 * 1024;

/** Sorts what a ROUTER socket receives by peer, and gives each peer that sends connection_init a connection. */
export class ZeroMQEndpoint {
  readonly #connections: Connections;
  /** By routing id. A closed one stays, so that what its peer sends before it reads the close gets no second one. */
  readonly #channels = new Map<string, PeerChannel>();
  readonly #probes = new Map<string, NodeJS.Timeout>();
  readonly #cleanupTimer: NodeJS.Timeout;
  readonly #closedChannels = new WeakSet<PeerChannel>();
  #isStopping = false;

  constructor(
    private readonly services: Services,
    private readonly router: Router,
  ) {
    this.#connections = new Connections(services);
    this.#cleanupTimer = setInterval(() => this.#cleanUp(), CLEANUP_INTERVAL_MS);
    this.#receiveAll().catch(services.report);
  }

  /** Closes each session in a way that clients retry, and then the socket. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    clearInterval(this.#cleanupTimer);
    await this.#connections.stop();
    for (const routingId of [...this.#channels.keys(), ...this.#probes.keys()]) this.#forget(routingId);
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
    let channel = this.#channels.get(key);
    if (!channel?.isOpen && this.#isStopping) return;
    if (!channel?.isOpen && isInit(data, maxUnauthenticatedBytes)) {
      channel = this.#newChannel(key, envelope);
      this.#connections.open(channel);
    }
    if (frames.length > envelope.length) {
      (channel ?? this.#newChannel(key, envelope)).close(CloseCode.BadRequest, "Send each message as one frame");
    } else if (channel === undefined) {
      this.#newChannel(key, envelope).close(SERVICE_RESTART, "There is no session. Start again with connection_init");
    } else {
      channel.receive(data);
    }
  }

  /** Either way its session is over. If it came, its answer to a ping will show whether it knows that. */
  #peerCameOrWent(key: string, routingId: Buffer): void {
    this.#forget(key);
    const probe = async (): Promise<void> => {
      this.#probes.delete(key);
      // This fails if it went.
      await this.router.send([routingId, PING]).catch(() => undefined);
    };
    this.#probes.set(key, setTimeout(probe, PROBE_DELAY_MS));
  }

  #newChannel(key: string, envelope: Buffer[]): PeerChannel {
    this.#forget(key);
    const maxReceivedBytes = Math.max(this.services.broker.settings.maxRequestBytes, MIN_RECEIVED_BYTES);
    const channel = new PeerChannel(this.router, envelope, maxReceivedBytes);
    this.#channels.set(key, channel);
    return channel;
  }

  #forget(key: string): void {
    this.#channels.get(key)?.abandon();
    this.#channels.delete(key);
    clearTimeout(this.#probes.get(key));
    this.#probes.delete(key);
  }

  /** Forgets the channels that had already sent their close at the last cleanup. */
  #cleanUp(): void {
    for (const [key, channel] of this.#channels) {
      if (this.#closedChannels.has(channel)) this.#channels.delete(key);
      else if (!channel.isOpen && channel.unsentBytes === 0) this.#closedChannels.add(channel);
    }
  }
}
