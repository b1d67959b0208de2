import { BrokerError } from "../../../model/errors.js";
import { Refused } from "../libpq/refused.js";
import { upgrade } from "../upgrade.js";
import { Database, type DatabaseOptions } from "./database.js";
import { ConnectionLost, driverError } from "./failures.js";
import { Target } from "./target.js";

/** Connects and brings the schema up to date. A schema that is refused is left as it was. */
export async function connect(url: string, schema: string, options: DatabaseOptions): Promise<Database> {
  const target = new Target(url, schema);
  let database: Database | undefined;
  try {
    database = new Database(target, options);
    // The migration has no time limit, so a server that does not answer is found out first.
    await database.runAlone("control", "SELECT 1");
    await upgrade(database, options.dbTimeout);
    return database;
  } catch (error) {
    await database?.close();
    const cause = target.explain(driverError(error)).replace(/\.$/, "");
    const mayBeAway = error instanceof ConnectionLost && !(error.cause instanceof Refused);
    const advice = mayBeAway ? ". Check that Postgres is running, and that the URL is right" : "";
    // The error is not attached, since the driver's may hold the URL.
    throw new BrokerError("UNAVAILABLE", `Cannot open ${target.description}: ${cause}${advice}.`);
  }
}
