import type { ProducerRows } from "../../../rules/ports/producer-rows.js";
import {
  fromProducerValues,
  PRODUCER_COLUMNS,
  type ProducerValues,
  toProducerValues,
} from "../../columns/producer-columns.js";
import { ANY_TEXT, prepared } from "../connection/prepared.js";
import type { Sql } from "../connection/transaction.js";
import { deleteExpired, replaceRows } from "./bulk.js";

const SELECT = prepared(`SELECT ${PRODUCER_COLUMNS} FROM producers WHERE key = ${ANY_TEXT}`);

export function producerRows(sql: Sql): ProducerRows {
  return {
    async producers(keys) {
      return (await sql.arrays<ProducerValues>(SELECT, keys)).map(fromProducerValues);
    },

    async saveProducers(producers) {
      replaceRows(sql, "producers", "key", PRODUCER_COLUMNS, producers.map(toProducerValues));
    },

    deleteExpiredProducers(now, limit) {
      return deleteExpired(sql, "producers", "key", now, limit);
    },
  };
}
