import { join } from "node:path";
import { newFolder } from "../support/database.js";
import { Inbox } from "../support/inbox.js";
import { spawnProgram } from "../support/process.js";

/** Runs a program, with an inbox of the `lines` that it prints. Its settings are environment variables. */
export function runProgram(command: string[], settings = {}) {
  const program = spawnProgram(command, { env: { ...process.env, ...settings } });
  const lines = new Inbox<string>();
  let rest = "";
  program.child.stdout.on("data", (text) => {
    const whole = (rest + text).split("\n");
    rest = whole.pop();
    for (const line of whole) lines.push(line);
  });
  program.exited.then(({ stderr }) => lines.finish(stderr));
  return { ...program, lines };
}

export const runExample = (path: string, args: string[] = [], settings = {}) =>
  runProgram([process.execPath, join("examples", path), ...args], settings);

/** An example's server, on a free port and a new database. */
export async function serveExample(path: string, chosen = {}) {
  const settings = { PORT: "0", DB: join(newFolder(), "example.db"), ...chosen };
  const program = runExample(path, [], settings);
  const announcement = await program.lines.next();
  const [url] = /http:\/\/[\d.:]+/.exec(announcement);
  return {
    ...program,
    url,
    announcement,
    /** Another process on the same port and database, once this one has ended. */
    respawn: (changes = {}) => serveExample(path, { ...settings, PORT: new URL(url).port, ...changes }),
  };
}
