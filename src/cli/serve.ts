import { inspect } from "node:util";
import { Command } from "commander";
import { listen } from "../server/listener.js";
import { isSwitchedOn } from "./flags.js";
import { NO_AUTH_VARIABLE, type ServeSettings, serveFlags } from "./serve-flags.js";
import { stopRequest } from "./stop-request.js";

export function serveCommand(): Command {
  const command = new Command("serve")
    .description("run the broker")
    .addHelpText("after", "\nExample:\n  tailwater serve --port 4000 --db ./events.db")
    .action(serve);
  for (const option of serveFlags()) command.addOption(option);
  return command;
}

async function serve(flags: ServeSettings): Promise<void> {
  const stopRequested = stopRequest();
  // Loaded here, so that the help and a mistyped flag do not wait for GraphQL and SQLite.
  const [{ Broker }, { Server }] = await Promise.all([import("../broker/broker.js"), import("../server/server.js")]);
  const settings = { ...flags, auth: flags.auth && !isSwitchedOn(NO_AUTH_VARIABLE) };
  const listener = await listen(settings);
  const broker = await Broker.open({ ...settings, report }).catch((error: unknown) => {
    listener.close();
    throw error;
  });
  const server = new Server(listener, broker, settings);
  console.log(`Tailwater is ready: open ${server.url}/graphql in a browser. The log is in ${broker.location}.`);
  await stopRequested;
  await server.stop();
  await broker.close();
}

function report(error: unknown): void {
  console.error(`${new Date().toISOString()} ${typeof error === "string" ? error : inspect(error)}`);
}
