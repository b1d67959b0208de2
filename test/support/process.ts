import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { flagName } from "../../src/model/limits.js";
import { httpClient, webSocketClient } from "./clients.js";
import { newDatabase } from "./database.js";

export const COMMAND = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Runs the built command. `wrapper` is a program, with its arguments, that runs Node in turn. */
export function spawnCommand(args: string[], { wrapper = [], nodeArgs = [], ...options } = {}) {
  return spawnProgram([...wrapper, process.execPath, ...nodeArgs, COMMAND, ...args], options);
}

/** It is killed when the test ends, if it is still running. With `detached`, so is all that it started. */
export function spawnProgram([program, ...args]: string[], options = {}) {
  const child = spawn(program, args, options);
  let isRunning = true;
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const exited = once(child, "close").then(([code, signal]) => {
    isRunning = false;
    return { code, signal, ...output };
  });
  const kill = (signal: NodeJS.Signals = "SIGKILL") => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => {
    if (options.detached && isRunning) killGroup(child.pid);
    await kill();
  });
  return { child, output, exited, kill };
}

function killGroup(leader: number) {
  try {
    process.kill(-leader, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

/** Waits for a broker's start-up line, and gives the address in it. */
export function announcedUrl({ child, output, exited }) {
  return new Promise<string>((resolve, reject) => {
    child.stdout.on("data", () => {
      const match = /(http:\/\/\S+)\/graphql/.exec(output.stdout);
      if (match) resolve(match[1]);
    });
    exited.then(({ stderr }) => reject(new Error(`The broker did not start: ${stderr}`)));
  });
}

/** A real `tailwater serve`, on a free port unless one is given. Settings are named as in the code. */
export async function spawnBroker(chosen = {}, options = {}) {
  const settings = { port: 0, ...("db" in chosen ? {} : newDatabase()), ...chosen };
  const flags = Object.entries(settings).flatMap(([name, value]) => [flagName(name), String(value)]);
  const command = spawnCommand(["serve", ...flags], options);
  const url = await announcedUrl(command);
  const zeromq = /tcp:\/\/\S+:\d+/.exec(command.output.stdout)?.[0];
  return {
    ...command,
    url,
    zeromq,
    http: httpClient(url),
    connect: (clientOptions = {}) => webSocketClient(url, clientOptions),
    /** Another process on the same ports and database, once this one has ended. */
    respawn: () => spawnBroker({ ...settings, port: Number(new URL(url).port), ...(zeromq && { zeromq }) }, options),
  };
}
