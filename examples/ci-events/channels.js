// Channels and subscriptions. A channel is a topic, and a subscription is a consumer that is pulled one event at a time.
import { randomInt, randomUUID } from "node:crypto";
import { BrokerError } from "tailwater";

const IDLE_MS = 30 * 60_000;

export class Channels {
  /** By id. They are lost at a restart, but their consumers are not. */
  #subscriptions = new Map();

  constructor(broker, keepAlive) {
    this.broker = broker;
    this.keepAlive = keepAlive;
  }

  async publish(user, channel, { data, type, source }) {
    if (data === undefined) throw new BrokerError("BAD_USER_INPUT", 'The body needs "data".');
    await this.broker.publish({ topic: `ci.${channel}`, owner: user, payload: cloudEvent(data, type, source) });
  }

  async subscribe(user, channel, { promiscuous, subscriberId }) {
    // Random, so that an id from before a restart is nobody else's after it.
    const id = randomInt(2 ** 47);
    const isDurable = Boolean(subscriberId);
    const name = `ci.${user}.${channel}/${isDurable ? encodeURIComponent(subscriberId) : id}`;
    for (const old of this.#subscriptions.values()) if (old.name === name) this.#forget(old);
    const { lastMessageId } = await this.broker.putConsumer({
      name,
      topics: [`ci.${channel}`],
      filter: promiscuous
        ? null
        : {
            or: [
              { path: "owner", eq: user },
              { path: "owner", exists: false },
            ],
          },
      ordering: "ALL",
      maxAttempts: null,
      deleteWhenIdle: isDurable ? "30d" : IDLE_MS,
    });
    // Takes back the event that its last subscriber had in hand, without waiting for that lease to end.
    await this.broker.seekConsumer(name, { lastMessageId });
    const subscription = { id, user, channel, name, isDurable, receipts: [], listening: undefined };
    subscription.idleTimer = setTimeout(() => this.#forget(subscription), IDLE_MS).unref();
    this.#subscriptions.set(String(id), subscription);
    return { id, channel, user, promiscuous };
  }

  /** Acks the event before, and waits for the next. */
  async listen(user, id, callerGone) {
    const subscription = this.#find(user, id);
    subscription.idleTimer.refresh();
    subscription.listening?.abort(new BrokerError("CONFLICT", "A later request is listening instead."));
    const listening = new AbortController();
    subscription.listening = listening;
    callerGone.addEventListener("abort", () => listening.abort(callerGone.reason));

    const { name, receipts: ack, channel } = subscription;
    const { signal } = listening;
    const { deliveries, gap } = await this.broker.pull(name, { limit: 1, ack, wait: this.keepAlive, signal });
    if (gap !== null) console.error(`${name} was away for too long, and has missed events up to ${gap.throughId}.`);
    subscription.receipts = deliveries.map(({ receipt }) => receipt);
    const data = deliveries[0]?.message.payloadText ?? JSON.stringify(cloudEvent("BEEP"));
    return { type: "message", channel, data };
  }

  /** A durable subscriber keeps its position, and will get its last event again unless it has listened since. */
  async unsubscribe(user, id) {
    const subscription = this.#find(user, id);
    this.#forget(subscription);
    if (!subscription.isDurable) await this.broker.deleteConsumer(subscription.name);
  }

  #find(user, id) {
    const subscription = this.#subscriptions.get(id);
    if (subscription?.user === user) return subscription;
    throw new BrokerError("NOT_FOUND", "You have no subscription with this id. Subscribe again.");
  }

  #forget({ id, idleTimer, listening }) {
    this.#subscriptions.delete(String(id));
    clearTimeout(idleTimer);
    listening?.abort(new BrokerError("NOT_FOUND", "The subscription has ended."));
  }
}

function cloudEvent(data, type, source) {
  const attributes = { type: type ?? "ci.event", source: source ?? "/ci-events" };
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value !== "string" || value === "") throw new BrokerError("BAD_USER_INPUT", `"${name}" must be text.`);
  }
  return { specversion: "1.0", id: randomUUID(), ...attributes, time: new Date().toISOString(), data };
}
