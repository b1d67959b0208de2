import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startBroker } from "../support/broker.js";
import { newFolder } from "../support/database.js";
import { COMMAND, spawnCommand, spawnProgram } from "../support/process.js";

/** A real broker, and the built command aimed at it. */
export async function setUp(settings = {}) {
  const broker = await startBroker(settings);
  return { ...broker, ...commandFor(broker) };
}

export function commandFor({ url, http }) {
  const start = ([name, ...args]: string[], options = {}) => spawnCommand([name, "--url", url, ...args], options);
  const run = (args: string[], input: string | Buffer = "", options = {}) => {
    const { child, exited } = start(args, options);
    child.stdin.on("error", () => {}).end(input);
    return exited;
  };
  async function stored(fields = "payloadText") {
    const query = `query ($after: ID) { history(topics: [">"], lastMessageId: $after, limit: 1000) {
      messages { ${fields} } lastMessageId hasMore } }`;
    const messages = [];
    for (let page = { hasMore: true, lastMessageId: "0" }; page.hasMore; messages.push(...page.messages)) {
      page = await http.run(query, { after: page.lastMessageId });
    }
    return messages;
  }
  return {
    start,
    run,
    stored,
    payloads: async () => (await stored()).map(({ payloadText }) => payloadText),
    /** What the command prints with --json. */
    json: async (...args: string[]) => jsonLines((await run([...args, "--json"])).stdout),
    /** Runs a line of bash, in which `tailwater` is the command. */
    shell: (line: string) =>
      spawnProgram(["bash", "-o", "pipefail", "-c", `tailwater() { "$NODE" "$MAIN" "$@" --url "$URL"; }; ${line}`], {
        detached: true,
        env: { ...process.env, NODE: process.execPath, MAIN: COMMAND, URL: url },
      }),
  };
}

export const linesOf = (text: string) => text.split("\n").slice(0, -1);
export const jsonLines = (text: string) => linesOf(text).map((line) => JSON.parse(line));
export const numbered = (count: number) => Array.from({ length: count }, (_, n) => `{"n":${n}}`);

export function fileWith(content: string | Buffer) {
  const path = join(newFolder(), "input");
  writeFileSync(path, content);
  return path;
}

/** Waits until a running command has written `text`. */
export async function printed({ child, output, exited }, stream: "stdout" | "stderr", text: string) {
  const ended = exited.then(() => "ended");
  while (!output[stream].includes(text)) {
    if ((await Promise.race([once(child[stream], "data"), ended])) === "ended") {
      throw new Error(`It ended without printing ${text}: ${JSON.stringify(output)}`);
    }
  }
}
