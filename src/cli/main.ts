#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { BrokerError } from "../model/errors.js";
import { backupCommand, restoreCommand } from "./commands/backup/backup.js";
import { applyCommand } from "./commands/config/apply.js";
import { exportCommand } from "./commands/config/export.js";
import { consumeCommand } from "./commands/consume/consume.js";
import { consumersCommand } from "./commands/consumers/consumers.js";
import { copyCommand } from "./commands/copy.js";
import { inspectCommand } from "./commands/jobs.js";
import { membersCommand } from "./commands/members.js";
import { policyCommand } from "./commands/policy.js";
import { publishCommand } from "./commands/publish/publish.js";
import { reauthorizeCommand } from "./commands/reauthorize.js";
import { relayCommand } from "./commands/relay/relay.js";
import { revocationsCommand, revokeCommand } from "./commands/revoke.js";
import { schedulesCommand } from "./commands/schedules.js";
import { schemaCommand } from "./commands/schema.js";
import { serveCommand } from "./commands/serve/serve.js";
import { tailCommand } from "./commands/tail.js";
import { tokenCommand } from "./commands/token/token.js";
import { topicsCommand } from "./commands/topics.js";
import { typesCommand } from "./commands/types/types.js";
import { dropServiceAddresses } from "./options/environment.js";
import { exitOnUnhandledSignals } from "./stop-request.js";
import { placeTemporaryFiles } from "./temporary-files.js";

// graphql-js reads this as it loads, and in any other mode slows every type check down to look for copies of itself.
process.env.NODE_ENV ??= "production";
dropServiceAddresses(process.env);
exitOnUnhandledSignals();

const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const program = new Command("tailwater")
  .description(description)
  .version(version)
  .hook("preAction", (_, command) => placeTemporaryFiles(command.opts().db))
  .addCommand(serveCommand())
  .addCommand(publishCommand())
  .addCommand(tailCommand())
  .addCommand(consumeCommand())
  .addCommand(relayCommand())
  .addCommand(topicsCommand())
  .addCommand(typesCommand())
  .addCommand(membersCommand())
  .addCommand(consumersCommand())
  .addCommand(inspectCommand())
  .addCommand(policyCommand())
  .addCommand(schedulesCommand())
  .addCommand(schemaCommand())
  .addCommand(applyCommand())
  .addCommand(exportCommand())
  .addCommand(tokenCommand())
  .addCommand(reauthorizeCommand())
  .addCommand(revokeCommand())
  .addCommand(revocationsCommand())
  .addCommand(backupCommand())
  .addCommand(restoreCommand())
  .addCommand(copyCommand());

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof BrokerError) || error.code === "INTERNAL") throw error;
  console.error(`tailwater: ${error.message}`);
  process.exitCode = 1;
}
