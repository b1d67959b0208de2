import type { Broker } from "../broker/broker.js";
import type { WaitingCaller } from "../broker/deps.js";
import type { PublishingCaller } from "../broker/publish/messages.js";

/** What a transport tells the resolvers about one operation. */
export interface Context extends WaitingCaller, PublishingCaller {
  readonly broker: Broker;
  /** An id that the client will use again if it sends this operation again after a reconnect. */
  readonly resumeId: string | undefined;
  /** Whether the transport learns what has reached the client, without which no resume record could advance. */
  readonly confirmsResults?: boolean;
  /** A position from the transport, which overrides the one in the operation. */
  readonly lastEventId?: string;
}
