import type { Logger } from "pino";
import type { Broker } from "../../../broker/broker.js";
import { readConfig, typesIn } from "../../../broker/config/read-config.js";
import { Findings } from "../../../model/config/place.js";
import { badInput } from "../../../model/errors.js";
import { ANYONE } from "../../../model/grants.js";
import { ConfigFile } from "../config/config-file.js";

/** Reads `--apply` and checks all that needs no broker, so that most mistakes leave the database unopened. */
export async function prepareApply(
  path: string,
  { prune, force, hasTypesFlag }: Record<"prune" | "force" | "hasTypesFlag", boolean>,
  logger: Logger,
): Promise<(broker: Broker) => Promise<void>> {
  const file = await ConfigFile.read(path);
  const { config } = file;
  if (hasTypesFlag && typesIn(config) !== undefined)
    throw badInput("Both --types and the file of --apply have types. Keep one.");
  try {
    const findings = new Findings();
    await readConfig(config, findings);
    findings.throwIfAny();
  } catch (error) {
    throw file.explain(error);
  }
  return async (broker) => {
    const { warnings } = await broker.configuration.apply(ANYONE, { config, prune, force }).catch((error: unknown) => {
      throw file.explain(error);
    });
    for (const warning of warnings) logger.warn("%s", file.describe(warning));
  };
}
