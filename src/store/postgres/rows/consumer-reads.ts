import { type ConsumerReads, type Hold, UNSETTLED_STATES } from "../../../rules/ports/consumer-rows.js";
import { escapeText } from "../../columns/columns.js";
import {
  fromConsumerRecord,
  fromHoldRow,
  type HoldRow,
  PATTERN_SHAPES,
  SELECT_HOLDS,
} from "../../columns/consumer-columns.js";
import type { Queries } from "../connection/transaction.js";

export async function selectHolds(sql: Queries, query: string, ...values: unknown[]): Promise<Hold[]> {
  return (await sql.arrays<HoldRow>(query, ...values)).map(fromHoldRow);
}

export function consumerReads(sql: Queries): ConsumerReads {
  return {
    async consumer(name) {
      const record = await sql.value<string>("SELECT record FROM consumers WHERE name = $1", name);
      return record === undefined ? undefined : fromConsumerRecord(record);
    },

    async consumersAfter(name, limit) {
      const query = "SELECT record FROM consumers WHERE name > $1 ORDER BY name LIMIT $2";
      return (await sql.column<string>(query, name, limit)).map(fromConsumerRecord);
    },

    patternShapes() {
      return sql.column<string>(PATTERN_SHAPES);
    },

    nextConsumerWithChecks(after) {
      return sql.value("SELECT consumer FROM hold_checks WHERE consumer > $1 ORDER BY consumer LIMIT 1", after);
    },

    // As in `holdsIn`, a range leaves the planner only one index that gives the order.
    async consumersWithPattern(patterns, after, limit) {
      const query = `SELECT found.record FROM (
          SELECT DISTINCT consumer FROM unnest($1::text[]) AS wanted(text), LATERAL (
            SELECT consumer FROM consumer_patterns WHERE pattern >= wanted.text AND pattern <= wanted.text AND consumer > $2
            ORDER BY pattern, consumer LIMIT $3) AS named
          ORDER BY consumer LIMIT $3) AS names,
        LATERAL (SELECT record FROM consumers WHERE name = names.consumer LIMIT 1) AS found
        ORDER BY names.consumer`;
      return (await sql.column<string>(query, patterns, after, limit)).map(fromConsumerRecord);
    },

    idleConsumerNames(now, after, limit) {
      // OFFSET keeps the planner from reading every consumer in order of name.
      const query = `SELECT name FROM (SELECT name FROM consumers WHERE idle_at <= $1 OFFSET 0) AS idle
        WHERE name > $2 ORDER BY name LIMIT $3`;
      return sql.column<string>(query, now, after, limit);
    },

    holds(consumer, messageIds) {
      // One probe for each id. Given a list, the planner may filter all of the consumer's rows instead.
      return selectHolds(
        sql,
        `SELECT hold.* FROM unnest($2::bigint[]) AS wanted(id),
         LATERAL (${SELECT_HOLDS} WHERE consumer = $1 AND message_id = wanted.id LIMIT 1) AS hold`,
        consumer,
        [...new Set(messageIds)].sort((a, b) => a - b),
      );
    },

    // The state is tested as a range, so that only `holds_by_state` gives the order. The planner might otherwise use
    // the primary key, and scan every dead letter.
    holdsIn(consumer, states, after, limit) {
      return selectHolds(
        sql,
        `SELECT hold.* FROM unnest($2::text[]) AS wanted(name), LATERAL (
           ${SELECT_HOLDS} WHERE consumer = $1 AND state >= wanted.name AND state <= wanted.name AND message_id > $3
           ORDER BY state, message_id LIMIT $4) AS hold
         ORDER BY message_id LIMIT $4`,
        consumer,
        states,
        after,
        limit,
      );
    },

    // Finds the first hold in that state or a later one, and filters afterwards. An equality could scan all of the
    // key's dead letters.
    firstHoldsOfKeys(consumer, keys) {
      return selectHolds(
        sql,
        `SELECT hold.* FROM unnest($2::text[]) AS keys(text), unnest($3::text[]) AS states(name), LATERAL (
           ${SELECT_HOLDS} WHERE consumer = $1 AND key = keys.text AND state >= states.name
             AND hashtextextended(key, 0) >= hashtextextended(keys.text, 0) AND hashtextextended(key, 0) <= hashtextextended(keys.text, 0)
           ORDER BY hashtextextended(key, 0), state, message_id LIMIT 1) AS hold
         WHERE hold.state = states.name`,
        consumer,
        keys.map(escapeText),
        UNSETTLED_STATES,
      );
    },
  };
}
