import type { ListenerGroup, PresenceBoard } from "../../store/store.js";
import type { Runtime } from "../deps.js";
import type { Attendee } from "../presence/connected-client.js";
import type { Roster } from "../presence/listener-index.js";

/** A broker's entries lapse after this many of its database timeouts, and it renews them this often within that. */
const LAPSE_TIMEOUTS = 2;
const RENEWALS_PER_LAPSE = 4;
/** Long polls come and go all the time, so changes within this time go out together. */
const MIN_SPACING_MS = 20;

/** Keeps this broker's listeners and connections on the board that the other brokers read. */
export class Announcer {
  readonly #groups = new Map<string, ListenerGroup>();
  readonly #connectionIds = new Set<string>();
  readonly #lapseMs: number;
  #isListed = false;
  #isDue = false;
  #isClosed = false;
  #announcedAt = Number.NEGATIVE_INFINITY;
  #announcing: Promise<void> | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly board: PresenceBoard,
    private readonly node: string,
    private readonly local: { roster: Roster; attendees: ReadonlyMap<string, Attendee> },
  ) {
    this.#lapseMs =
      LAPSE_TIMEOUTS * Math.max(runtime.settings.dbTimeout, RENEWALS_PER_LAPSE * runtime.settings.pollInterval);
  }

  changed(connectionId: string, group?: ListenerGroup): void {
    // A broker that is not listed sends everything, so there is no need to note what.
    if (this.#isListed) {
      this.#connectionIds.add(connectionId);
      if (group !== undefined) this.#groups.set(group.key, group);
    }
    this.#announceSoon();
  }

  /** Call this regularly. */
  renew(): void {
    const isStale = !this.#isListed || performance.now() - this.#announcedAt >= this.#lapseMs / RENEWALS_PER_LAPSE;
    if (isStale && this.local.attendees.size > 0) this.#announceSoon();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#announcing;
    if (this.#isListed) await this.board.withdraw(this.node).catch(this.runtime.report);
  }

  #announceSoon(): void {
    this.#isDue = true;
    if (!this.#isClosed) this.#announcing ??= this.#announceAll();
  }

  async #announceAll(): Promise<void> {
    await new Promise(setImmediate);
    while (this.#isDue && !this.#isClosed) {
      this.#isDue = false;
      await Promise.all([this.#announce(), new Promise((resolve) => setTimeout(resolve, MIN_SPACING_MS))]);
    }
    this.#announcing = undefined;
  }

  async #announce(): Promise<void> {
    const { roster, attendees } = this.local;
    const isWhole = !this.#isListed;
    const groups = [...(isWhole ? roster.groups : this.#groups.values())].map((group) => ({ ...group }));
    const ids = [...(isWhole ? attendees.keys() : this.#connectionIds)];
    const connections = ids.flatMap((id) => attendees.get(id)?.toRecord() ?? []);
    const closedConnections = ids.filter((id) => !attendees.has(id));
    this.#groups.clear();
    this.#connectionIds.clear();
    this.#isListed = true;
    this.#announcedAt = performance.now();
    try {
      const { node } = this;
      if (await this.board.announce({ node, isWhole, lapseMs: this.#lapseMs, groups, connections, closedConnections }))
        return;
      this.#isDue = true;
    } catch (error) {
      this.runtime.report(error);
    }
    this.#isListed = false;
  }
}
