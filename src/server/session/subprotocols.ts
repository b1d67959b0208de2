import type { GraphQLFormattedError } from "graphql";
import {
  DEPRECATED_GRAPHQL_WS_PROTOCOL,
  GRAPHQL_TRANSPORT_WS_PROTOCOL,
  type Message,
  validateMessage,
} from "graphql-ws";
import { allowOnlyHash } from "../../graphql/persisted-queries.js";
import { isJsonObject, type Json } from "../../model/json/json.js";

/** What differs between the two protocols for GraphQL over WebSocket. The rest of a connection is shared. */
export interface Subprotocol {
  /** How its sockets are listed among the connections. */
  readonly transport: string;
  /** The type of a message that holds a result. */
  readonly resultType: string;
  readonly hasPingMessages: boolean;
  /** Whether it runs on a WebSocket, which has pings of its own. */
  readonly hasPingFrames: boolean;
  /** Whether the server answers a client's end of an operation with `complete`. */
  readonly answersStop: boolean;
  /** Whether an operation may come before the handshake, or reuse the id of one that is running. */
  readonly isLenient: boolean;
  /** Sent after the ack and at each heartbeat. */
  readonly keepAlive: string | undefined;
  /** The payload of an `error` message. */
  errorPayload(errors: GraphQLFormattedError[]): unknown;
  /** Sent before the close, to a client that is not let in. */
  refusal?(error: GraphQLFormattedError): string;
  /** The message in graphql-transport-ws's terms. Throws if it is none. */
  translate(json: Json): Message | "goodbye";
}

export const CURRENT: Subprotocol = {
  transport: "websocket",
  resultType: "next",
  hasPingMessages: true,
  hasPingFrames: true,
  answersStop: false,
  isLenient: false,
  keepAlive: undefined,
  errorPayload: (errors) => errors,
  translate(json) {
    if (isJsonObject(json)) allowOnlyHash(json.payload);
    return validateMessage(json);
  },
};

const CURRENT_NAMES: Record<string, string> = {
  connection_init: "connection_init",
  start: "subscribe",
  stop: "complete",
};

/** subscriptions-transport-ws. Its subprotocol is called "graphql-ws", and is not that of the package of that name. */
const LEGACY: Subprotocol = {
  transport: "legacy-websocket",
  resultType: "data",
  hasPingMessages: false,
  hasPingFrames: true,
  answersStop: true,
  isLenient: true,
  keepAlive: '{"type":"ka"}',
  errorPayload: ([first]) => first,
  refusal: (payload) => JSON.stringify({ type: "connection_error", payload }),
  translate(json) {
    const { type, id, payload } = isJsonObject(json) ? json : { type: null, id: null, payload: null };
    if (type === "connection_terminate") return "goodbye";
    allowOnlyHash(payload);
    return validateMessage({
      type: CURRENT_NAMES[String(type)],
      id: typeof id === "number" ? String(id) : id,
      payload,
    });
  },
};

export function chooseProtocol(offered: Set<string>): string | false {
  return (
    [GRAPHQL_TRANSPORT_WS_PROTOCOL, DEPRECATED_GRAPHQL_WS_PROTOCOL].find((protocol) => offered.has(protocol)) ?? false
  );
}

export function subprotocolOf(chosen: string): Subprotocol {
  return chosen === DEPRECATED_GRAPHQL_WS_PROTOCOL ? LEGACY : CURRENT;
}
