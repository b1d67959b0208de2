/** Durations are in milliseconds. Each setting has a flag named after it. */
export interface ServerSettings extends AccessSettings {
  readonly host: string;
  readonly port: number;
}

/** What also applies where the routes are mounted on another program's server. */
export interface AccessSettings {
  /** The browser origins to let in, beside the broker's own. With none, those on loopback are. */
  readonly origin: readonly string[];
  /** False lets the broker listen beyond loopback although it checks no tokens. */
  readonly auth: boolean;
  readonly heartbeat: number;
}

export const DEFAULT_SERVER_SETTINGS: ServerSettings = {
  host: "127.0.0.1",
  port: 4000,
  origin: [],
  auth: true,
  heartbeat: 12_000,
};
