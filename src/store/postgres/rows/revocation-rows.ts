import type { Revocation } from "../../../model/claims/revocations.js";
import type { RevocationReads, RevocationRows } from "../../../rules/ports/revocation-rows.js";
import { REVOCATION, SELECT_REVOCATIONS } from "../../columns/revocation-columns.js";
import type { Queries, Sql } from "../connection/transaction.js";
import { deleteExpired, replaceRows } from "./bulk.js";

export function revocationReads(sql: Queries): RevocationReads {
  return {
    revocations(after, limit, now) {
      const query = `${SELECT_REVOCATIONS} WHERE target > $1 AND (expires_at > $2) IS NOT FALSE ORDER BY target LIMIT $3`;
      return sql.rows(query, after, now, limit);
    },
  };
}

export function revocationRows(sql: Sql): RevocationRows {
  return {
    revocationsById(ids) {
      return sql.rows<Revocation>(`${SELECT_REVOCATIONS} WHERE target = ANY($1)`, ids);
    },

    async countRevocations() {
      return (await sql.value<number>("SELECT count(*) FROM revocations")) as number;
    },

    async saveRevocation(revocation) {
      const { names, valuesOf } = REVOCATION;
      replaceRows(sql, "revocations", "target", names, [valuesOf(revocation)]);
    },

    async deleteRevocation(id) {
      sql.send("DELETE FROM revocations WHERE target = $1", id);
    },

    async deleteExpiredRevocations(now, limit) {
      await deleteExpired(sql, "revocations", "target", now, limit);
    },
  };
}
