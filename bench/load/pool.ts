import type { RunningServer } from "../servers/server.js";
import { Connection } from "./connection.js";

/** Owns the connections to one server, so that a workload need neither close them nor watch them for failure. */
export class ConnectionPool {
  /** Rejects when the first connection fails. */
  readonly failure: Promise<never>;
  private readonly connections: { close(): void }[] = [];
  private fail: (error: Error) => void = () => {};
  private users = 0;

  constructor(readonly server: RunningServer) {
    this.failure = new Promise((_, reject) => {
      this.fail = reject;
    });
    // A failure between this server's runs is reported by its next one.
    this.failure.catch(() => {});
  }

  /** A GraphQL connection. Unless it is given a user, it has one of its own. */
  async connect(user = `user-${this.users++}`): Promise<Connection> {
    const token = await this.server.tokenFor?.(user);
    const connection = this.open((url, onFailure) => new Connection(url, token, onFailure));
    await connection.ready;
    return connection;
  }

  /** A connection in any protocol, to the next node. */
  open<Opened extends { close(): void }>(create: (url: URL, onFailure: (error: Error) => void) => Opened): Opened {
    const { urls } = this.server;
    const url = urls[this.connections.length % urls.length];
    if (!url) throw new Error("The server has no endpoint.");
    const connection = create(url, this.fail);
    this.connections.push(connection);
    return connection;
  }

  close(): void {
    for (const connection of this.connections) connection.close();
  }
}
