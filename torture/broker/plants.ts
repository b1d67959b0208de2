// Bugs to plant in a broker, to show that the checker finds them. Most wrap the store, of either kind.

import { setTimeout as sleep } from "node:timers/promises";
import { RevokedTokens } from "../../src/broker/access/revoked-tokens.js";
import { Broker } from "../../src/broker/broker.js";
import { Selection } from "../../src/model/filter/selection.js";
import { ANYONE } from "../../src/model/grants.js";
import type { CommandName, InputOf, OutputOf } from "../../src/rules/commands.js";
import { PostgresStore } from "../../src/store/postgres/postgres-store.js";
import { SqliteStore } from "../../src/store/sqlite/sqlite-store.js";
import type { Store } from "../../src/store/store.js";
import type { PlantName } from "./plant-names.js";

export const PLANTS: Record<PlantName, () => void> = {
  /** The last commits are gone after a restart, as if they had been answered from memory. */
  "lose-tail": () =>
    wrap("openRun", async (input, now, run, store) => {
      const head = await run(input, now);
      const range = { scope: { prefix: "" }, after: 0, through: head, newestFirst: true, limit: 10, maxBytes: 1e6 };
      for (const { id } of (await store.reads.messagesIn(range)).messages)
        await store.run("deleteMessage", { id }, now);
      return head;
    }),

  /** Some publishes are held up, and those behind them go first. Their numbers, which would show it, are dropped. */
  overtake: () => {
    const { publish } = Broker.prototype;
    let count = 0;
    Broker.prototype.publish = async function (caller, input) {
      if (++count % 3 === 0) await sleep(300);
      return publish.call(this, caller, input);
    };
  },

  "ignore-key-order": () =>
    wrap("putConsumer", (input, now, run) => run({ ...input, changes: { ...input.changes, ordering: "NONE" } }, now)),

  /** Readers never find the marks that retention leaves. */
  "hide-gaps": () =>
    wrapReads((reads) => {
      reads.lastMark = async () => undefined;
    }),

  /** A subscription that comes back finds no resume record. */
  "forget-positions": () => wrap("openResumeRecord", async ({ row }) => row.position),

  /** A read from the store begins at its position, and not after it. */
  repeat: () =>
    wrapReads((reads) => {
      const { messagesIn } = reads;
      reads.messagesIn = (range) => messagesIn({ ...range, after: range.after - 1 });
    }),

  /** The store ends some leases at once, though their workers were promised the full time. */
  "end-leases-early": () => {
    let count = 0;
    wrap("lease", async (input, now, run, store) => {
      const leased = await run(input, now);
      if (leased.messages.length === 0 || ++count % 2 === 0) return leased;
      const receipts = [{ lease: leased.lease, messageIds: leased.messages.map(({ id }) => id) }];
      await store.run("settle", { ...input, receipts, action: { kind: "extend", byMs: 1 } }, now);
      return { ...leased, nextDueAt: now + 1 };
    });
  },

  /** Every second single schedule is stored twice, and the others are answered and not kept. */
  "double-and-lose-schedules": () =>
    wrap("putSchedule", async (input, now, run, store) => {
      const result = await run(input, now);
      if (!("state" in result) || input.message.key === null) return result;
      const address = { id: result.state.id };
      if (/[13579]$/.test(input.message.key)) await run({ ...input, callDigest: null }, now);
      else await store.run("deleteSchedule", { caller: ANYONE, address }, now);
      return result;
    }),

  "double-rate-limit": () =>
    wrap("putConsumer", (input, now, run) => {
      const { rateLimit } = input.changes;
      const changes = rateLimit ? { rateLimit: { ...rateLimit, count: 2 * rateLimit.count } } : {};
      return run({ ...input, changes: { ...input.changes, ...changes } }, now);
    }),

  /** Some acks are answered, and not stored. */
  "drop-acks": () => {
    let count = 0;
    wrap("settle", async (input, now, run) =>
      input.action.kind === "ack" && ++count % 5 === 0
        ? {
            oks: input.receipts.flatMap(({ messageIds }) => messageIds.map(() => true)),
            leaseEndsAt: null,
            mayHaveWork: false,
          }
        : run(input, now),
    );
  },

  "ignore-owners": () => {
    Selection.prototype.canSee = () => true;
  },

  "ignore-revocations": () => {
    RevokedTokens.prototype.refusalOf = () => undefined;
  },

  "seek-too-far": () =>
    wrap("seekConsumer", (input, now, run) =>
      run({ ...input, start: { ...input.start, id: input.start.id + 1 } }, now),
    ),

  /** A job becomes a dead letter one attempt too soon. */
  "give-up-early": () =>
    wrap("putConsumer", (input, now, run) => {
      const { maxAttempts } = input.changes;
      return run(maxAttempts ? { ...input, changes: { ...input.changes, maxAttempts: maxAttempts - 1 } } : input, now);
    }),

  "discard-on-redrive": () => wrap("clearDeadLetters", (input, now, run) => run({ ...input, action: "discard" }, now)),

  /** A reader that catches up finds no key's latest value. */
  "skip-latest-values": () =>
    wrapReads((reads) => {
      reads.latestAmong = async () => [];
    }),

  /** The stored types take any value for a `Float`. */
  "store-misfits": () =>
    wrap("replaceTypes", ({ types, ...input }, now, run) =>
      run({ ...input, types: types && { ...types, sdl: types.sdl.replaceAll("Float", "JSON") } }, now),
    ),
};

type Run<Name extends CommandName> = (input: InputOf<Name>, now: number) => Promise<OutputOf<Name>>;

function wrap<Name extends CommandName>(
  command: Name,
  instead: (input: InputOf<Name>, now: number, run: Run<Name>, store: Store) => Promise<OutputOf<Name>>,
): void {
  for (const prototype of [SqliteStore.prototype, PostgresStore.prototype] as Store[]) {
    const original = prototype.run as (name: CommandName, input: unknown, now: number) => Promise<never>;
    prototype.run = function (this: Store, name, input, now) {
      const run = (given: unknown, at: number): Promise<never> => original.call(this, name, given, at);
      return name === (command as CommandName)
        ? (instead(input as InputOf<Name>, now, run, this) as Promise<never>)
        : run(input, now);
    };
  }
}

/** Opening a run is the first thing that a broker asks of its store. */
function wrapReads(change: (reads: Store["reads"]) => void): void {
  wrap("openRun", (input, now, run, store) => {
    change(store.reads);
    return run(input, now);
  });
}
