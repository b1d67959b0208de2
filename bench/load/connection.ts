import { randomUUID } from "node:crypto";
import { DeliveryShape } from "./delivery-shape.js";
import { LightWebSocket } from "./websocket.js";

const MESSAGES = `subscription ($topics: [String!]!, $lastMessageId: ID, $filter: Filter) {
  messages(topics: $topics, lastMessageId: $lastMessageId, filter: $filter) { id topic payload createdAt }
}`;

interface Subscription {
  operationId: string;
  onMessage(messageId: number): void;
  order: "rising" | "any";
  lastMessageId: number;
  shape?: DeliveryShape;
}

interface SubscribeOptions {
  order?: Subscription["order"];
  query?: string;
  /** That of an earlier subscription, to resume it. */
  operationId?: string;
}

interface ProtocolMessage {
  type: string;
  id?: string;
  payload?: { data?: unknown; errors?: unknown; authorization?: string };
}

/**
 * Speaks graphql-transport-ws as the stock client does, with UUID operation ids and a pong for each ping,
 * so that Tailwater keeps resume positions for it. It carries any number of requests and one subscription.
 *
 * Anything unexpected goes to `onFailure`, after which no promise of this connection settles.
 */
export class Connection {
  readonly ready: Promise<void>;
  private readonly socket: LightWebSocket;
  private readonly requests = new Map<string | undefined, (data: unknown) => void>();
  /** Subscriptions that were stopped with results still on their way. */
  private readonly abandoned = new Set<string | undefined>();
  private subscription: Subscription | undefined;
  private onAcknowledged: (() => void) | undefined;

  constructor(url: URL, token: string | undefined, onFailure: (error: Error) => void) {
    this.ready = new Promise((resolve) => {
      this.onAcknowledged = resolve;
    });
    this.socket = new LightWebSocket(url, "graphql-transport-ws", {
      onOpen: () => this.send({ type: "connection_init", payload: token ? { authorization: `Bearer ${token}` } : {} }),
      onText: (bytes, start, end) => this.onText(bytes, start, end),
      onFailure,
    });
  }

  /** Runs a query or mutation. Its variables come as text, so that payloads are serialised ahead of the run. */
  request<Data>(query: string, variablesJson: string): Promise<Data> {
    return new Promise((resolve) => {
      this.requests.set(this.startOperation(query, variablesJson), resolve as (data: unknown) => void);
    });
  }

  /** Starts a subscription, and stops it at its first result. */
  firstResult<Data>(query: string, variablesJson: string): Promise<Data> {
    return new Promise((resolve) => {
      const id = this.startOperation(query, variablesJson);
      this.requests.set(id, (data) => {
        this.send({ id, type: "complete" });
        this.abandoned.add(id);
        resolve(data as Data);
      });
    });
  }

  /** Reports the id of each message, and fails the connection unless ids come in that order. */
  subscribe(
    variables: { topics: string[]; lastMessageId?: string; filter?: object },
    onMessage: (messageId: number) => void,
    { order = "rising", query = MESSAGES, operationId = randomUUID() }: SubscribeOptions = {},
  ): void {
    if (this.subscription) throw new Error("A connection carries one subscription at a time.");
    this.startOperation(query, JSON.stringify(variables), operationId);
    this.subscription = { operationId, onMessage, order, lastMessageId: 0, shape: undefined };
  }

  /** Call it once all that is owed has come: a later delivery fails the connection. */
  unsubscribe(): void {
    if (this.subscription) this.send({ id: this.subscription.operationId, type: "complete" });
    this.subscription = undefined;
  }

  close(): void {
    this.socket.close();
  }

  cut(): void {
    this.socket.cut();
  }

  private startOperation(query: string, variablesJson: string, id: string = randomUUID()): string {
    const payload = `{"query":${JSON.stringify(query)},"variables":${variablesJson}}`;
    this.socket.send(`{"id":"${id}","type":"subscribe","payload":${payload}}`);
    return id;
  }

  private send(message: ProtocolMessage): void {
    this.socket.send(JSON.stringify(message));
  }

  private onText(bytes: Buffer, start: number, end: number): void {
    const { subscription } = this;
    const messageId = subscription?.shape?.readMessageId(bytes, start, end);
    if (subscription && messageId !== undefined) {
      deliver(subscription, messageId);
      return;
    }
    const text = bytes.toString("utf8", start, end);
    if (!this.handle(JSON.parse(text), text)) throw new Error(`The server sent ${text.slice(0, 1000)}`);
  }

  /** False for a message that a sound run never sees. */
  private handle({ type, id, payload }: ProtocolMessage, text: string): boolean {
    switch (type) {
      case "next":
        return payload?.data != null && payload.errors === undefined && this.handleResult(id, payload.data, text);
      case "complete":
        return !this.requests.has(id) && id !== this.subscription?.operationId;
      case "ping":
        this.send({ type: "pong", payload });
        return true;
      case "connection_ack":
        this.onAcknowledged?.();
        return true;
      default:
        return type === "pong";
    }
  }

  private handleResult(id: string | undefined, data: unknown, text: string): boolean {
    const { subscription } = this;
    if (subscription && id === subscription.operationId) {
      subscription.shape = DeliveryShape.learn(Buffer.from(text));
      deliver(subscription, Number((data as { messages: { id: string } }).messages.id));
      return true;
    }
    this.requests.get(id)?.(data);
    return this.requests.delete(id) || this.abandoned.has(id);
  }
}

function deliver(subscription: Subscription, messageId: number): void {
  if (subscription.order === "rising" && !(messageId > subscription.lastMessageId)) {
    throw new Error(`Message ${messageId} was delivered after message ${subscription.lastMessageId}.`);
  }
  subscription.lastMessageId = messageId;
  subscription.onMessage(messageId);
}
