import type { Scenario } from "../scenario.js";
import { tailwaterOnPostgres } from "../servers/tailwater.js";
import { yogaOnPostgres } from "../servers/yoga.js";
import { publish } from "./publish.js";

const { workload } = publish.subject;

export const postgresPublish: Scenario = {
  name: "postgres-publish",
  description: `${publish.description}, against an insert and a NOTIFY for each`,
  subject: { server: tailwaterOnPostgres(1), workload },
  reference: { server: yogaOnPostgres(1), workload },
  targetRatio: 3,
};
