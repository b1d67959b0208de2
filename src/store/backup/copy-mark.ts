// A copy says that it is one by giving its last run of ids an end, which a live log's last run never has. That fits
// every format, so a copy needs no upgrade. The broker that opens it then tells its consumers of a gap.
import { withConnection } from "../sqlite/database-file.js";
import { LITESTREAM_TABLES } from "../sqlite/litestream/replicated-file.js";
import { checkSource } from "./verified-copy.js";

const LAST_RUN = "first_id = (SELECT max(first_id) FROM runs)";

export function setCopyMark(path: string, isMarked: boolean): void {
  const update = `UPDATE runs SET last_id = ${isMarked ? "(SELECT head FROM log)" : "NULL"} WHERE ${LAST_RUN}`;
  withConnection(path, { fileMustExist: true }, (db) => {
    db.exec(update);
    // Nothing replicates the copy, and no broker has it open.
    for (const table of LITESTREAM_TABLES) db.exec(`DROP TABLE IF EXISTS ${table}`);
    if (db.prepare("SELECT 1 FROM pragma_table_info('log') WHERE name = 'open_file'").get() !== undefined) {
      db.exec("UPDATE log SET open_file = NULL");
    }
  });
}

/** Undefined if the file is missing, damaged or itself a copy, since it then says nothing of how far the log got. */
export function liveHeadOf(path: string): string | undefined {
  const query = `SELECT CAST(head AS TEXT) FROM log, runs WHERE ${LAST_RUN} AND last_id IS NULL`;
  try {
    checkSource(path);
    return withConnection(path, { fileMustExist: true }, (db) => db.prepare<[], string>(query).pluck().get());
  } catch {
    return undefined;
  }
}
