import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";

const ACTIVITY_TIMEOUT_MS = 1000;

/** A checkpoint is "requested" if it is for the only `sync` that is still unanswered. */
export type Activity = "snapshot" | "requested checkpoint" | "other checkpoint" | "none";

/** Where deploy/litestream/litestream.yml puts it. */
export function socketPathOf(databasePath: string): string {
  return `${databasePath}-litestream.sock`;
}

/** The HTTP API of the Litestream process that replicates a database. */
export class ControlSocket {
  constructor(private readonly databasePath: string) {}

  /** Has Litestream copy the WAL's new commits to its own files, and then checkpoint if it finds one due. */
  async sync(): Promise<void> {
    await this.#call("POST", "/sync", { body: { path: this.databasePath } });
  }

  /** When Litestream last had nothing left to send to the replica, in epoch milliseconds. */
  async lastSentAt(): Promise<number | undefined> {
    const list = await this.#call("GET", "/list");
    const { databases } = JSON.parse(list) as { databases: { path: string; last_sync_at?: string }[] };
    const time = (databases.find(({ path }) => path === this.databasePath) ?? databases[0])?.last_sync_at;
    return time === undefined ? undefined : Date.parse(time);
  }

  /** What Litestream is doing at this instant. It tells that only through the stack traces of its goroutines. */
  async activity(): Promise<Activity> {
    const signal = AbortSignal.timeout(ACTIVITY_TIMEOUT_MS);
    const stacks = await this.#call("GET", "/debug/pprof/goroutine?debug=1", { signal });
    if (stacks.includes("litestream.(*DB).Snapshot")) return "snapshot";
    const isCheckpoint = (stack: string): boolean => stack.includes("litestream.(*DB).checkpoint");
    if (!isCheckpoint(stacks)) return "none";
    const requests = stacks.split("\n\n").filter((stack) => stack.includes("litestream.(*Server).handleSync"));
    return requests.length > 0 && requests.every(isCheckpoint) ? "requested checkpoint" : "other checkpoint";
  }

  async #call(
    method: string,
    path: string,
    { body, signal }: { body?: object; signal?: AbortSignal } = {},
  ): Promise<string> {
    const sent = request({ socketPath: socketPathOf(this.databasePath), method, path, signal, agent: false });
    // A Litestream that hangs must not keep a stopped broker's process alive.
    sent.on("socket", (socket) => socket.unref()).end(JSON.stringify(body));
    const [response] = (await once(sent, "response").catch((cause: unknown) => {
      throw new Error("it is not running", { cause });
    })) as [IncomingMessage];
    const answer = await text(response);
    if (response.statusCode !== 200) throw new Error((JSON.parse(answer) as { error?: string }).error);
    return answer;
  }
}
