import type { StoredTypes, TypeReads, TypeRows } from "../../../rules/ports/type-rows.js";
import { escapeText, unescapeText } from "../../columns/columns.js";
import type { Queries, Sql } from "../connection/transaction.js";
import { insertRows } from "./bulk.js";

export function typeReads(sql: Queries): TypeReads {
  return {
    async storedTypes() {
      const [row] = await sql.rows<StoredTypes>("SELECT revision, sdl FROM event_types");
      return row && { revision: row.revision, sdl: unescapeText(row.sdl) as string };
    },
  };
}

export function typeRows(sql: Sql): TypeRows {
  return {
    ...typeReads(sql),

    async replaceTypes(types) {
      sql.send("DELETE FROM event_types");
      if (types) insertRows(sql, "event_types", "revision, sdl", [[types.revision, escapeText(types.sdl)]]);
    },
  };
}
