// The log's row records which server its open run was begun on, to show when that server may have lost commits.
import type { Sql } from "../connection/transaction.js";

export const SERVER_START = "extract(epoch FROM pg_postmaster_start_time())::text";
const TABLE = "'log'::regclass::oid::text";
const HAS_SYNC_STANDBY = "(current_setting('synchronous_standby_names') != '')";

/** Asking the server is surer than noticing a reconnect, which PgBouncer hides. */
const SERVER = `concat_ws(' ', ${SERVER_START}, ${TABLE}, ${HAS_SYNC_STANDBY}, '')`;

/** True after a restart, a failover or a restore, and when a synchronous standby comes or goes. */
export const NEEDS_NEW_RUN = `NOT starts_with(coalesce(incarnation, ''), ${SERVER})`;

/** The first id of the open run. */
export const RUN_START = "(SELECT max(first_id) FROM runs)";

/** Services that replace Postgres's storage refuse these functions, and have no timelines. */
const READ_TIMELINE = `DO $$ BEGIN
    PERFORM set_config('tailwater.timeline', left(pg_walfile_name(pg_current_wal_lsn()), 8), true),
      set_config('tailwater.was_standby', (pg_last_wal_receive_lsn() IS NOT NULL)::text, true);
  EXCEPTION WHEN OTHERS THEN NULL;
  END $$`;
const TIMELINE = "coalesce(current_setting('tailwater.timeline', true), '')";

export function saveIncarnation(sql: Sql): void {
  const isSynchronous = `${HAS_SYNC_STANDBY} AND current_setting('synchronous_commit') != 'local'`;
  sql.send(READ_TIMELINE);
  sql.send(
    `UPDATE log SET incarnation = ${SERVER} || concat_ws(' ', ${isSynchronous}, ${TIMELINE}) WHERE only_row = 1`,
  );
}

/**
 * Whether the tables were restored from a dump, or the server is a copy that may lack the last commits. A promotion and
 * a point-in-time recovery both start a new timeline. A standby has every commit if it was synchronous, or if its
 * primary was shut down cleanly: `cleanlyStopped` is the `SERVER_START` of a server that this broker saw do that.
 */
export async function mayLackCommits(sql: Sql, cleanlyStopped: string | undefined): Promise<boolean> {
  sql.send(READ_TIMELINE);
  const [row] = await sql.arrays<[string | null, string, string, string | null]>(
    `SELECT incarnation, ${TABLE}, ${TIMELINE}, current_setting('tailwater.was_standby', true) FROM log WHERE only_row = 1`,
  );
  const [incarnation, tableNow, timelineNow = "", wasStandby] = row ?? [];
  if (!incarnation) return false;
  const [start, table, , wasSynchronous, timeline] = incarnation.split(" ");
  if (table !== tableNow) return true;
  if (!timeline || timelineNow <= timeline) return false;
  return !(wasStandby === "true" && (wasSynchronous === "t" || start === cleanlyStopped));
}
