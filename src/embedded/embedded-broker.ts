import type { Server as NodeServer } from "node:http";
import type { AuditEntry } from "../broker/access/audit.js";
import { Broker } from "../broker/broker.js";
import { type BrokerSettings, DEFAULT_BROKER_SETTINGS } from "../broker/settings.js";
import { Client } from "../client/client.js";
import type { TopicMap, TypedClient } from "../client/index.js";
import { Executor } from "../graphql/execute/executor.js";
import { badInput, quote, stopping } from "../model/errors.js";
import { ANYONE } from "../model/grants.js";
import type { Clock } from "../runtime/clock.js";
import { checkAccessSettings } from "../server/access/check-settings.js";
import { parseOrigin } from "../server/access/origins.js";
import { mountOn } from "../server/mount.js";
import { takePorts } from "../server/ports.js";
import { Routes } from "../server/routes.js";
import { Server } from "../server/server.js";
import {
  type AccessSettings,
  DEFAULT_ACCESS_SETTINGS,
  DEFAULT_SERVER_SETTINGS,
  type ServerSettings,
} from "../server/settings.js";
import { LocalTransport } from "./local-transport.js";
import { type Options, withOptions } from "./options.js";

/** Named like the flags of `tailwater serve`, in camel case. */
export interface BrokerOptions extends Options<BrokerSettings> {
  /**
   * Called with background errors, which no call can throw, and with the database's notices. Default: `console.error`.
   */
  report?(error: unknown): void;
  /** Called with each destructive or administrative act, whether by this program or by a client. */
  audit?(entry: AuditEntry): void;
  clock?: Clock;
  /** SDL, and no file's name. It is put before the broker opens, as by `putTypes`. */
  types?: string;
  /** Puts `types` in spite of breaking changes. */
  forceTypes?: boolean;
}

export type ListenOptions = Options<ServerSettings>;

export interface MountOptions extends Options<AccessSettings> {
  /**
   * What comes before `/graphql`, `/events`, `/metrics`, `/healthz` and `/readyz`. Default: nothing, with a warning.
   */
  path?: string;
}

const NO_PATH_WARNING =
  "mount() was given no path, so the broker takes over this server's /graphql, /events, /metrics, /healthz and /readyz. " +
  'Pass { path: "/broker" } to keep your own, or { path: "" } if this is what you want.';

/** Opens a broker in this process. It keeps the process alive until it is closed. */
export function openBroker(options?: BrokerOptions): Promise<EmbeddedBroker>;
/** With the `Topics` that `tailwater types generate` writes, its calls know each payload from the topic. */
export function openBroker<Types extends TopicMap<Types>>(options?: BrokerOptions): Promise<TypedBroker<Types>>;
// A call takes the first overload that fits, and `ReturnType` the last.
export function openBroker(options?: BrokerOptions): Promise<EmbeddedBroker>;
export async function openBroker({
  report = console.error,
  audit,
  clock,
  types,
  forceTypes,
  ...options
}: BrokerOptions = {}): Promise<EmbeddedBroker> {
  if (types !== undefined && typeof types !== "string") throw badInput("The option types must be SDL, as a string.");
  const broker = await Broker.open({
    ...withOptions<BrokerSettings>(DEFAULT_BROKER_SETTINGS, options),
    report,
    reportDrops: report,
    audit,
    clock,
  });
  try {
    if (types !== undefined) await broker.types.put(ANYONE, types, forceTypes === true);
  } catch (error) {
    await broker.close();
    throw error;
  }
  broker.formatChanged.then(report);
  return new EmbeddedBroker(broker, new Executor(broker.settings, broker.report, broker.types));
}

/** An embedded broker with the calls of a `TypedClient`. */
export interface TypedBroker<Types> extends EmbeddedBroker {
  publish: TypedClient<Types>["publish"];
  publishBatch: TypedClient<Types>["publishBatch"];
  request: TypedClient<Types>["request"];
  putSchedule: TypedClient<Types>["putSchedule"];
  subscribe: TypedClient<Types>["subscribe"];
  pages: TypedClient<Types>["pages"];
  history: TypedClient<Types>["history"];
  consume: TypedClient<Types>["consume"];
  isOn: TypedClient<Types>["isOn"];
}

/** Has all the calls of a `Client`, with no socket between, and can serve the same log to others. */
export class EmbeddedBroker extends Client {
  protected override readonly isEmbedded = true;
  readonly #broker: Broker;
  readonly #executor: Executor;
  readonly #stops = new Set<() => Promise<void>>();
  #closed: Promise<void> | undefined;

  /** Use `openBroker`. */
  constructor(broker: Broker, executor: Executor) {
    super(new LocalTransport(broker, executor));
    this.#broker = broker;
    this.#executor = executor;
    // Its calls would otherwise be retried for ever.
    broker.formatChanged.then((error) => this.session.close(error));
  }

  /** Serves the API on a server of yours, which goes on getting every other request and upgrade. */
  mount(server: NodeServer, { path: givenPath, ...options }: MountOptions = {}): { unmount(): Promise<void> } {
    if (this.#closed !== undefined) throw stopping();
    const path = givenPath ?? "";
    if (!/^(\/[\w.~-]+)*\/?$/.test(path)) throw badInput(`The path ${quote(path)} must be like "/broker".`);
    const settings = withOrigins(withOptions(DEFAULT_ACCESS_SETTINGS, options));
    checkAccessSettings(settings);
    const routes = new Routes(this.#broker, this.#executor, settings, path.replace(/\/$/, ""));
    if (givenPath === undefined) process.emitWarning(NO_PATH_WARNING, { code: "TAILWATER_MOUNT_PATH" });
    const detach = mountOn(server, routes);
    return { unmount: this.#untilClosed(() => routes.stop().then(detach)) };
  }

  /** Serves the API on a port of its own, as `tailwater serve` does. */
  async listen(
    options: ListenOptions = {},
  ): Promise<{ url: string; zeromq: string | undefined; stop(): Promise<void>; reloadTls(): void }> {
    const settings = withOrigins(withOptions(DEFAULT_SERVER_SETTINGS, options));
    const { listener, router, release } = await takePorts(settings);
    if (this.#closed !== undefined) {
      release();
      throw stopping();
    }
    const server = new Server(listener, this.#broker, settings, router);
    return {
      url: server.url,
      zeromq: server.zeromq,
      stop: this.#untilClosed(() => server.stop()),
      reloadTls: () => server.reloadTls(),
    };
  }

  /** Stops its workers and what it serves, finishes the commits under way, and closes the database. */
  override close(): Promise<void> {
    this.#closed ??= Promise.all([super.close(), ...[...this.#stops].map((stop) => stop())]).then(() =>
      this.#broker.close(),
    );
    return this.#closed;
  }

  /** Gives a `stop` that runs once, and that `close` calls if nobody has. */
  #untilClosed(stop: () => Promise<void>): () => Promise<void> {
    let stopped: Promise<void> | undefined;
    const stopOnce = (): Promise<void> => {
      stopped ??= stop().finally(() => this.#stops.delete(stopOnce));
      return stopped;
    };
    this.#stops.add(stopOnce);
    return stopOnce;
  }
}

function withOrigins<Settings extends AccessSettings>(settings: Settings): Settings {
  return { ...settings, origin: settings.origin.map(parseOrigin) };
}
