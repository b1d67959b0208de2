import pg from "pg";
import { BrokerError } from "../../model/errors.js";
import { Database, type DatabaseOptions } from "./database.js";
import { ConnectionLost } from "./failures.js";
import { migrate } from "./migrations.js";
import { Target } from "./target.js";

const DUPLICATE_TABLE = "42P07";

/** Connects and brings the schema up to date. A schema that is refused is left as it was. */
export async function connect(url: string, schema: string, options: DatabaseOptions): Promise<Database> {
  const target = new Target(url, schema);
  const database = new Database(target, options);
  try {
    // The migration has no time limit, so a server that does not answer is found out first.
    await database.read("control", (sql) => sql.count("SELECT 1"));
    await database.writeAtLength((sql) => migrate(sql, schema));
    return database;
  } catch (error) {
    await database.close();
    const isForeign = error instanceof pg.DatabaseError && error.code === DUPLICATE_TABLE;
    const cause = target.explain(error instanceof ConnectionLost ? error.cause : error).replace(/\.$/, "");
    const advice = isForeign
      ? ", so the schema is not Tailwater's. Choose another --db-schema"
      : error instanceof ConnectionLost
        ? ". Check that Postgres is running, and that the URL is right"
        : "";
    // The error is not attached, since the driver's may hold the URL.
    throw new BrokerError("UNAVAILABLE", `Cannot open ${target.description}: ${cause}${advice}.`);
  }
}
