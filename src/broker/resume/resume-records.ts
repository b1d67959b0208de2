import type { Position } from "../../model/position.js";
import type { ResumeRow } from "../../rules/ports/tx.js";
import type { CancelTimer } from "../../runtime/clock.js";
import type { BrokerDeps } from "../deps.js";

/** How far one subscription's client is known to have got. End it with `release` or `drop`. */
export interface ResumeRecord {
  readonly position: Position;
  /** The client has everything up to `position`. Having been written to a socket is not enough. */
  confirm(position: Position): void;
  /** The client may come back, so the position is kept for the resume window. */
  release(): void;
  /** The client has finished, and will not come back. */
  drop(): void;
}

type Place = Omit<ResumeRow, "expiresAt">;

interface HeldPlace extends Place {
  /** A client can return before its old socket is known to be dead, and then both sockets hold the one place. */
  holders: number;
}

const SAVE_DELAY_MS = 1000;
const ROWS_PER_COMMAND = 1000;
/** A killed broker cannot note when its clients left, so open resume records are renewed, this often in each window. */
const RENEWALS_PER_WINDOW = 24;
const LONGEST_RENEWAL_MS = 3_600_000;

/**
 * Remembers positions for clients that reconnect without one. The start is stored before anything is sent. Later
 * positions are stored lazily, because a stale one costs duplicates and never a loss.
 */
export class ResumeRecords {
  /** Fresher than the store. */
  readonly #open = new Map<string, HeldPlace>();
  readonly #unsaved = new Set<HeldPlace>();
  readonly #renewalMs: number;
  #cancelSave: CancelTimer | undefined;
  #cancelRenewal: CancelTimer;
  #isClosed = false;

  constructor(private readonly deps: BrokerDeps) {
    this.#renewalMs = Math.min(Math.ceil(deps.settings.resumeWindow / RENEWALS_PER_WINDOW), LONGEST_RENEWAL_MS);
    this.#cancelRenewal = this.#scheduleRenewal();
  }

  /** The resume record under `key`, which is made at `position` if there is none. */
  async open(key: string, user: string | null, position: Position): Promise<ResumeRecord> {
    const { store, clock, settings } = this.deps;
    const unsavedPosition = this.#open.get(key)?.position;
    const row = this.#toRow({ key, user, position: unsavedPosition ?? position }, this.#renewalMs);
    const stored = await store.run(
      "openResumeRecord",
      { row, maxResumeRecords: settings.maxResumeRecords },
      clock.now(),
    );
    const held = this.#open.get(key) ?? { key, user, position: unsavedPosition ?? stored, holders: 0 };
    held.position = furthest(held.position, stored);
    held.holders++;
    this.#open.set(key, held);
    return new ResumeRecords.#Handle(this, held);
  }

  /** Saves what is unsaved. The store finishes that before it closes. */
  close(): void {
    this.#cancelRenewal();
    this.#saveUnsaved();
    this.#isClosed = true;
  }

  #confirm(held: HeldPlace, position: Position): void {
    if (position.id <= held.position.id && position.lastRemovalSeen <= held.position.lastRemovalSeen) return;
    held.position = furthest(held.position, position);
    this.#saveSoon(held);
  }

  #letGo(held: HeldPlace): void {
    if (--held.holders > 0) return;
    this.#unsaved.delete(held);
    this.#open.delete(held.key);
  }

  /** One subscription's hold on a place. A class, since closures would cost each idle subscriber most of a kilobyte. */
  static readonly #Handle = class implements ResumeRecord {
    #isOpen = true;

    constructor(
      private readonly resumeRecords: ResumeRecords,
      private readonly held: HeldPlace,
    ) {}

    get position(): Position {
      return this.held.position;
    }

    confirm(position: Position): void {
      if (this.#isOpen) this.resumeRecords.#confirm(this.held, position);
    }

    release(): void {
      const { resumeRecords, held } = this;
      if (this.#end() && held.holders === 0) resumeRecords.#save([resumeRecords.#toRow(held, 0)]);
    }

    drop(): void {
      const { resumeRecords, held } = this;
      this.#end();
      // Another socket may be using the same id, and it still needs the record.
      if (!resumeRecords.#open.has(held.key)) resumeRecords.#delete(held.key);
    }

    /** False if it had ended already. */
    #end(): boolean {
      if (!this.#isOpen) return false;
      this.#isOpen = false;
      this.resumeRecords.#letGo(this.held);
      return true;
    }
  };

  #saveSoon(held: HeldPlace): void {
    this.#unsaved.add(held);
    this.#cancelSave ??= this.deps.clock.after(SAVE_DELAY_MS, () => this.#saveUnsaved());
  }

  #saveUnsaved(): void {
    this.#cancelSave?.();
    this.#cancelSave = undefined;
    const rows = [...this.#unsaved].map((held) => this.#toRow(held, this.#renewalMs));
    this.#unsaved.clear();
    while (rows.length > 0) this.#save(rows.splice(-ROWS_PER_COMMAND));
  }

  #scheduleRenewal(): CancelTimer {
    return this.deps.clock.after(this.#renewalMs, () => {
      for (const held of this.#open.values()) this.#saveSoon(held);
      this.#cancelRenewal = this.#scheduleRenewal();
    });
  }

  #toRow({ key, user, position }: Place, slackMs: number): ResumeRow {
    const { clock, settings } = this.deps;
    return { key, user, position, expiresAt: clock.now() + settings.resumeWindow + slackMs };
  }

  #save(rows: ResumeRow[]): void {
    const { store, clock, report } = this.deps;
    // A subscription that was still opening at the stop ends after it, and its start is stored already.
    if (!this.#isClosed) store.run("saveResumeRecords", rows, clock.now()).catch(report);
  }

  #delete(key: string): void {
    const { store, clock, report } = this.deps;
    if (!this.#isClosed) store.run("dropResumeRecords", [key], clock.now()).catch(report);
  }
}

/** The pin is the one that the subscription began with, for as long as it lasts. */
function furthest(known: Position, other: Position): Position {
  return {
    id: Math.max(known.id, other.id),
    lastRemovalSeen: Math.max(known.lastRemovalSeen, other.lastRemovalSeen),
    snapshotId: known.snapshotId,
  };
}
