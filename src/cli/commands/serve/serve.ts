import type { AddressInfo } from "node:net";
import { Command } from "commander";
import type { Logger } from "pino";
import type { AuditEntry } from "../../../broker/access/audit.js";
import { badInput, messageOf } from "../../../model/errors.js";
import { ANYONE } from "../../../model/grants.js";
import { limitHeapGrowthWhenNeeded } from "../../../runtime/heap-growth.js";
import { takePorts } from "../../../server/ports.js";
import type { Server } from "../../../server/server.js";
import { listOf, secretsOf } from "../../../server/settings.js";
import { describeUsageError } from "../../options/client-command.js";
import { checkVariables } from "../../options/environment.js";
import { isSwitchedOn, variableName } from "../../options/flags.js";
import { warn } from "../../output/output.js";
import { stopRequested } from "../../stop-request.js";
import { fitMemory } from "./fit-memory.js";
import { NO_AUTH_VARIABLE, type ServeSettings, serveFlags } from "./serve-flags.js";

export function serveCommand(): Command {
  const command = new Command("serve")
    .description("run the broker")
    .addHelpText("after", "\nExample:\n  tailwater serve --port 4000 --db ./events.db")
    .configureOutput({ outputError: (text) => warn(describeUsageError(text)) })
    .action(serve);
  for (const option of serveFlags()) command.addOption(option);
  return command;
}

async function serve(flags: ServeSettings & { prune?: true; forceTypes?: true }, command: Command): Promise<void> {
  const stop = stopRequested();
  limitHeapGrowthWhenNeeded();
  const warnings = checkVariables(command, process.env);
  const fit = fitMemory(flags, command);
  const grants =
    flags.grants === undefined
      ? undefined
      : (await import("../../../server/access/grants-file.js")).readGrantsFile(flags.grants);
  const settings = { ...flags, ...fit?.settings, grants, auth: flags.auth && !isSwitchedOn(NO_AUTH_VARIABLE) };
  // Loaded here, so that the help and a mistyped flag do not wait for GraphQL and SQLite.
  const [{ Broker }, { Server }, { openLogger, logReport, exitOnUncaughtError }] = await Promise.all([
    import("../../../broker/broker.js"),
    import("../../../server/server.js"),
    import("../../output/logger.js"),
  ]);
  const logger = await openLogger(settings, [...secretsOf(settings), ...listOf(settings.authorizeSecret)]);
  exitOnUncaughtError(logger);
  for (const warning of warnings) logger.warn("%s", warning);
  if (fit?.warning !== undefined) logger.warn("%s", fit.warning);
  if (fit !== undefined) logger.info({ memoryLimit: fit.limitBytes, ...fit.settings }, "%s", fit.description);

  const prune = flags.prune ?? isSwitchedOn(variableName("prune"));
  if (prune && settings.apply === undefined) throw badInput("--prune goes with --apply. Name the file, or drop it.");
  const force = flags.forceTypes ?? isSwitchedOn(variableName("forceTypes"));
  const putTypesOn =
    settings.types === undefined
      ? undefined
      : await (await import("./types-at-start.js")).prepareTypes(settings.types, force, logger);
  const applyTo =
    settings.apply === undefined
      ? undefined
      : await (await import("./apply-at-start.js")).prepareApply(
          settings.apply,
          { prune, force, hasTypesFlag: putTypesOn !== undefined },
          logger,
        );
  const { listener, router, release } = await takePorts(settings);
  const report = (reported: unknown): void => logReport(logger, reported);
  let withoutUser = "--types";
  const audit = (entry: AuditEntry): void => logAct(logger, entry, withoutUser);
  const broker = await Broker.open({ ...settings, report, reportDrops: report, audit }).catch((error: unknown) => {
    release();
    throw error;
  });
  try {
    await putTypesOn?.(broker);
    withoutUser = "--apply";
    await applyTo?.(broker);
  } catch (error) {
    release();
    await broker.close();
    throw error;
  }
  withoutUser = "A caller with no token";
  const server = new Server(listener, broker, settings, router);
  const alsoZeroMQ = server.zeromq === undefined ? "" : ` ZeroMQ is at ${server.zeromq}.`;
  if (settings.tlsCert !== undefined) process.on("SIGHUP", () => reloadTls(server, logger));
  const { version, store } = broker.monitor.stats(ANYONE);
  logger.info(
    { version, store, port: (listener.address() as AddressInfo).port },
    "%s",
    `Tailwater is ready: open ${server.url} in a browser. The API is at ${server.url}/graphql.${alsoZeroMQ} The log is in ${broker.location}.`,
  );

  const failure = await Promise.race([stop.then(() => undefined), broker.formatChanged]);
  logger.info("Tailwater is stopping.");
  await server.stop();
  await broker.close();
  if (failure !== undefined) throw failure;
  logger.info("Tailwater has stopped.");
}

/** The message repeats the fields, since the readable format shows no others. */
function logAct(logger: Logger, entry: AuditEntry, withoutUser: string): void {
  const who = entry.user === null ? withoutUser : `The user ${JSON.stringify(entry.user)}`;
  logger.info(entry, "%s", `${who} did ${entry.act} on ${JSON.stringify(entry.target)}.`);
}

function reloadTls(server: Server, logger: Logger): void {
  try {
    server.reloadTls();
    logger.info("The certificate was reloaded.");
  } catch (error) {
    logger.warn("The old certificate stays in use. %s", messageOf(error));
  }
}
