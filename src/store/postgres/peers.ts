import type { AckRow } from "../../rules/tx.js";
import { unescapeText } from "../columns.js";
import type { LogStatus, Peers } from "../store.js";
import type { Queries } from "./log-reads.js";
import { NEEDS_NEW_RUN } from "./log-rows.js";

export function peerReads(sql: Queries): Omit<Peers, "onHint"> {
  return {
    async logStatus() {
      const [status] = await sql.rows<LogStatus>(
        `SELECT head, last_ack AS "lastAck", (SELECT max(first_id) FROM runs) AS "runStart", ${NEEDS_NEW_RUN} AS "needsNewRun"
         FROM log WHERE only_row = 1`,
      );
      return status as LogStatus;
    },

    async acks(after, through, limit) {
      const acks = await sql.rows<AckRow>(
        `SELECT id AS "messageId", acked_at AS at, acked_by AS by, ack_digest AS "callDigest", ack_number AS number
         FROM messages WHERE ack_number > $1 AND ack_number <= $2 ORDER BY ack_number LIMIT $3`,
        after,
        through,
        limit,
      );
      return acks.map((ack) => ({ ...ack, by: unescapeText(ack.by) }));
    },

    async consumerRevisions(names) {
      return new Map(
        await sql.arrays<[string, number]>("SELECT name, revision FROM consumers WHERE name = ANY($1)", names),
      );
    },
  };
}
