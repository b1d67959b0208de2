import type { AckRow } from "../../../rules/ports/tx.js";
import { fromMessageRow, type MessageRow, unescapeText } from "../../columns/columns.js";
import { CLOSINGS, LOG, SELECT_MARKS } from "../../columns/retention-columns.js";
import type { LogStatus, Peers } from "../../store.js";
import { prepared } from "../connection/prepared.js";
import type { Queries } from "../connection/transaction.js";
import { NEEDS_NEW_RUN, RUN_START } from "../rows/incarnation.js";
import { NEXT_MESSAGES } from "../rows/log-reads.js";

const STATUS = prepared(`SELECT ${LOG.selected}, ${RUN_START} AS "runStart", ${NEEDS_NEW_RUN} AS "needsNewRun"
  FROM log WHERE only_row = 1`);

/** Sends all the statements of `query` in one round trip. */
type ReadTogether = <Result>(query: (sql: Queries) => Promise<Result>) => Promise<Result>;

export function peerReads(sql: Queries, readTogether: ReadTogether): Omit<Peers, "onHint" | "presence"> {
  return {
    async time() {
      return (await sql.value("SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint")) as number;
    },

    async logStatus(after) {
      const [[status], rows] = await readTogether((together) =>
        Promise.all([
          together.rows<LogStatus>(STATUS),
          after === undefined ? [] : together.arrays<MessageRow>(NEXT_MESSAGES, after),
        ]),
      );
      const { head } = status as LogStatus;
      const next = rows.map(fromMessageRow).filter(({ id }, index) => id <= head && id - index - 1 === after);
      return { ...(status as LogStatus), next };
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

    closings(after, through, limit) {
      const query = `SELECT ${CLOSINGS.selected} FROM closings WHERE close_number > $1 AND close_number <= $2 ORDER BY close_number LIMIT $3`;
      return sql.rows(query, after, through, limit);
    },

    async accessChanges(after, through) {
      const query =
        "SELECT change FROM access_changes WHERE change_number > $1 AND change_number <= $2 ORDER BY change_number";
      return (await sql.column<string>(query, after, through)).map((change) => JSON.parse(change));
    },

    marksAbove(id, limit) {
      return sql.rows(`${SELECT_MARKS} WHERE through_id > $1 LIMIT $2`, id, limit);
    },

    async consumerRevisions(names) {
      return new Map(
        await sql.arrays<[string, number]>("SELECT name, revision FROM consumers WHERE name = ANY($1)", names),
      );
    },
  };
}
