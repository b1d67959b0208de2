/** Something to measure. Each start gives a fresh, empty instance, outside this process and on loopback. */
export interface Server {
  name: string;
  /** What it needs and this machine lacks. Its scenarios are then skipped. */
  missing?: string;
  start(options: StartOptions): Promise<RunningServer>;
}

export interface StartOptions {
  /** Where to write CPU profiles. Servers that we do not tune ignore it. */
  profileDirectory?: string;
}

export interface RunningServer {
  /** One endpoint for each node. Connections are spread over them in turn. */
  urls: URL[];
  /** Resolves once its processes have exited and its files are gone. */
  stop(): Promise<void>;
}
