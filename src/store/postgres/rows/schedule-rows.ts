import type {
  Schedule,
  ScheduleBudget,
  ScheduleReads,
  ScheduleRows,
  ScheduleTotals,
} from "../../../rules/ports/schedule-rows.js";
import {
  fromScheduleRow,
  fromStateRow,
  SCHEDULE_COLUMNS,
  SCHEDULE_TOTALS,
  type ScheduleRow,
  STATE_COLUMNS,
  type StateRow,
  toScheduleRow,
  toStateRow,
  toUserColumn,
} from "../../columns/schedule-columns.js";
import type { Queries, Sql } from "../connection/transaction.js";
import { replaceRows } from "./bulk.js";

const COUNT_COLUMNS = "user_name, schedule_count";
const ONE = { limit: 1, maxBytes: 1 };

export function scheduleReads(sql: Queries): ScheduleReads {
  return {
    async schedule(address) {
      if ("id" in address) return (await take(sql, "id = $3", "id", ONE, address.id))[0];
      return (
        await take(sql, "user_name = $3 AND name = $4", "name", ONE, toUserColumn(address.user), address.name)
      )[0];
    },

    schedules({ of, afterId, ...budget }) {
      if (of === null) return take(sql, "id > $3", "id", budget, afterId);
      // As in log-reads.ts, ANY keeps the planner from walking the whole table in the hope that the user is common.
      const condition = `user_name = ANY(ARRAY[$4]) AND id > $3 ${of.namedOnly ? "AND name IS NOT NULL" : ""}`;
      return take(sql, condition, "user_name, id", budget, afterId, toUserColumn(of.user));
    },

    async scheduleTotals() {
      const [totals] = await sql.rows(`SELECT ${SCHEDULE_TOTALS.selected} FROM log WHERE only_row = 1`);
      return totals as ScheduleTotals;
    },
  };
}

export function scheduleRows(sql: Sql): ScheduleRows {
  return {
    async schedulesById(ids) {
      if (ids.length === 0) return [];
      const query = `SELECT ${STATE_COLUMNS} FROM schedules WHERE id = ANY($1::bigint[])`;
      return (await sql.arrays<StateRow>(query, ids)).map(fromStateRow);
    },

    async schedulesByName(names) {
      if (names.length === 0) return [];
      const rows = await sql.arrays<StateRow>(
        `SELECT found.* FROM unnest($1::text[], $2::text[]) AS wanted(maker, label), LATERAL (
           SELECT ${STATE_COLUMNS} FROM schedules WHERE user_name = maker AND name = label ORDER BY name LIMIT 1) AS found`,
        names.map(({ user }) => toUserColumn(user)),
        names.map(({ name }) => name),
      );
      return rows.map(fromStateRow);
    },

    dueSchedules(from, through, budget) {
      return take(sql, "due_at BETWEEN $3 AND $4", "due_at, id", budget, from, through);
    },

    firstScheduleDueAt(from) {
      return sql.value("SELECT due_at FROM schedules WHERE due_at >= $1 ORDER BY due_at LIMIT 1", from);
    },

    async saveSchedules(schedules) {
      replaceRows(sql, "schedules", "id", SCHEDULE_COLUMNS, schedules.map(toScheduleRow));
    },

    async updateSchedules(states) {
      if (states.length === 0) return;
      const rows = states.map(toStateRow);
      sql.send(
        `UPDATE schedules SET due_at = changed.due_at, record = changed.record
         FROM unnest($1::bigint[], $2::bigint[], $3::text[]) AS changed(id, due_at, record)
         WHERE schedules.id = changed.id AND schedules.id = ANY($1)`,
        rows.map(([id]) => id),
        rows.map(([, , , dueAt]) => dueAt),
        rows.map(([, , , , record]) => record),
      );
    },

    async deleteSchedules(ids) {
      if (ids.length > 0) sql.send("DELETE FROM schedules WHERE id = ANY($1::bigint[])", ids);
    },

    scheduleCounts(users) {
      return sql.arrays(`SELECT ${COUNT_COLUMNS} FROM schedule_counts WHERE user_name = ANY($1)`, users);
    },

    async saveScheduleCounts(counts) {
      const emptied = counts.flatMap(([user, count]) => (count === 0 ? user : []));
      if (emptied.length > 0) sql.send("DELETE FROM schedule_counts WHERE user_name = ANY($1)", emptied);
      const others = counts.filter(([, count]) => count !== 0);
      replaceRows(sql, "schedule_counts", "user_name", COUNT_COLUMNS, others);
    },
  };
}

/** The parameters of `condition` begin at $3. Payloads past the budget are neither fetched nor sent. */
async function take(
  sql: Queries,
  condition: string,
  order: string,
  { limit, maxBytes }: ScheduleBudget,
  ...values: unknown[]
): Promise<Schedule[]> {
  const query = `
    SELECT ${SCHEDULE_COLUMNS} FROM (
      SELECT *, sum(bytes) OVER (ORDER BY ${order} ROWS UNBOUNDED PRECEDING) - bytes AS bytes_before
      FROM (SELECT * FROM schedules WHERE ${condition} ORDER BY ${order} LIMIT $1) AS picked
    ) AS weighed WHERE bytes_before < $2 ORDER BY ${order}`;
  return (await sql.arrays<ScheduleRow>(query, limit, maxBytes, ...values)).map(fromScheduleRow);
}
