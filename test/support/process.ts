import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { flagName } from "../../src/model/limits.js";
import { httpClient, webSocketClient } from "./clients.js";
import { newDatabase } from "./database.js";

const COMMAND = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Runs the built command. It is killed when the test ends, if it is still running. */
export function spawnCommand(args: string[], { nodeArgs = [], ...options } = {}) {
  const child = spawn(process.execPath, [...nodeArgs, COMMAND, ...args], options);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const exited = once(child, "close").then(([code, signal]) => ({ code, signal, ...output }));
  const kill = (signal: NodeJS.Signals = "SIGKILL") => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => void (await kill()));
  return { child, output, exited, kill };
}

/** A real `tailwater serve`, on a free port unless one is given. Settings are named as in the code. */
export async function spawnBroker(chosen = {}, options = {}) {
  const settings = { port: 0, ...("db" in chosen ? {} : newDatabase()), ...chosen };
  const flags = Object.entries(settings).flatMap(([name, value]) => [flagName(name), String(value)]);
  const command = spawnCommand(["serve", ...flags], options);
  const url = await new Promise<string>((resolve, reject) => {
    command.child.stdout.on("data", () => {
      const match = /(http:\/\/\S+)\/graphql/.exec(command.output.stdout);
      if (match) resolve(match[1]);
    });
    command.exited.then(({ stderr }) => reject(new Error(`The broker did not start: ${stderr}`)));
  });
  return {
    ...command,
    url,
    http: httpClient(url),
    connect: (clientOptions = {}) => webSocketClient(url, clientOptions),
    /** Another process on the same port and database, once this one has ended. */
    respawn: () => spawnBroker({ ...settings, port: Number(new URL(url).port) }, options),
  };
}
