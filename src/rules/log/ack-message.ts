import { BrokerError } from "../../model/errors.js";
import { hasExpired, type Message } from "../../model/message.js";
import { type Command, logLock, oneByOne } from "../command.js";

export interface AckMessageRequest {
  messageId: number;
  user: string | null;
  /** Identifies the call, so that a winner who retries it is told again that it won. */
  callDigest: string | null;
}

export interface MessageAck {
  won: boolean;
  message: Message;
}

/** Marks a message as handled, for every reader. The first caller wins. */
export const ackMessage: Command<AckMessageRequest, MessageAck> = oneByOne(
  logLock,
  async (tx, { messageId, user, callDigest }, now) => {
    const [{ messages }, log] = await Promise.all([tx.messagesById([messageId], 1), tx.logState()]);
    const [message] = messages;
    if (message === undefined || hasExpired(message, now)) throw noSuchMessage(messageId);
    if (message.ackedAt !== null) {
      return { won: callDigest !== null && callDigest === (await tx.ackDigest(messageId)), message };
    }
    const ack = { messageId, at: Math.max(now, message.createdAt), by: user, callDigest, number: log.lastAck + 1 };
    await Promise.all([tx.saveAck(ack), tx.saveLogState({ ...log, lastAck: ack.number })]);
    return { won: true, message: { ...message, ackedAt: ack.at, ackedBy: user } };
  },
);

export function noSuchMessage(id: number): BrokerError {
  return new BrokerError("NOT_FOUND", `There is no message ${id}. Its id may be wrong, or it may have expired.`);
}
