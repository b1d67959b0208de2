import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";

/** Where deploy/litestream/litestream.yml puts it. */
export function socketPathOf(databasePath: string): string {
  return `${databasePath}-litestream.sock`;
}

/** The HTTP API of the Litestream process that replicates a database. */
export class ControlSocket {
  constructor(private readonly databasePath: string) {}

  /** Has Litestream copy the WAL's new commits to its own files, and then checkpoint if it finds one due. */
  async sync(): Promise<void> {
    await this.#call("POST", "/sync", { path: this.databasePath });
  }

  /** When Litestream last had nothing left to send to the replica, in epoch milliseconds. */
  async lastSentAt(): Promise<number | undefined> {
    const { databases } = await this.#call<{ databases: { path: string; last_sync_at?: string }[] }>("GET", "/list");
    const time = (databases.find(({ path }) => path === this.databasePath) ?? databases[0])?.last_sync_at;
    return time === undefined ? undefined : Date.parse(time);
  }

  async #call<Answer>(method: string, path: string, body?: object): Promise<Answer> {
    const sent = request({ socketPath: socketPathOf(this.databasePath), method, path, agent: false });
    // A Litestream that hangs must not keep a stopped broker's process alive.
    sent.on("socket", (socket) => socket.unref()).end(JSON.stringify(body));
    const [response] = (await once(sent, "response").catch((cause: unknown) => {
      throw new Error("it is not running", { cause });
    })) as [IncomingMessage];
    const answer = (await json(response)) as Answer & { error?: string };
    if (response.statusCode !== 200) throw new Error(answer.error);
    return answer;
  }
}
