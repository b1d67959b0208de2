import { Connection } from "./connection.js";

/** Owns the connections to one server, so that a workload need neither close them nor watch them for failure. */
export class ConnectionPool {
  /** Rejects when the first connection fails. */
  readonly failure: Promise<never>;
  private readonly connections: Connection[] = [];
  private fail: (error: Error) => void = () => {};

  constructor(private readonly urls: URL[]) {
    this.failure = new Promise((_, reject) => {
      this.fail = reject;
    });
    // A failure between this server's runs is reported by its next one.
    this.failure.catch(() => {});
  }

  async connect(): Promise<Connection> {
    const url = this.urls[this.connections.length % this.urls.length];
    if (!url) throw new Error("The server has no endpoint.");
    const connection = new Connection(url, this.fail);
    this.connections.push(connection);
    await connection.ready;
    return connection;
  }

  close(): void {
    for (const connection of this.connections) connection.close();
  }
}
