import { setTimeout as sleep } from "node:timers/promises";
import { type Fault, KILL } from "./faults.js";
import type { Entry } from "./history.js";
import type { Progress } from "./progress.js";
import type { Random } from "./random.js";
import type { World } from "./world/world.js";

const OTHERS_PER_KILL = 0.5;

export interface Schedule {
  faults: Record<string, Fault>;
  kills: number;
  /** Of all kinds together. */
  faultCount?: number;
  /** Ends the faults early, at the end of a round. */
  seconds?: number;
  random: Random;
  record(entry: Entry): void;
  progress: Progress;
}

/** Each round has one kill of a broker, which other faults may overlap. Those are dealt from a deck, so every kind comes up. */
export async function inflictFaults(world: World, schedule: Schedule): Promise<void> {
  const { faults, kills, faultCount, seconds = Number.POSITIVE_INFINITY, random, record, progress } = schedule;
  const deadline = Date.now() + seconds * 1000;
  const others = Object.keys(faults).filter((name) => name !== KILL);
  // A run of few kills still gets through the deck once.
  const perRound = Math.max(others.length / kills, faultCount === undefined ? OTHERS_PER_KILL : faultCount / kills - 1);
  const deck: string[] = [];

  for (let round = 0; round < kills && Date.now() < deadline; round++) {
    const count = Math.ceil((round + 1) * perRound) - Math.ceil(round * perRound);
    while (deck.length < count) deck.push(...random.shuffle(others));
    const inflict = async (fault: string, turn = 0): Promise<void> => {
      const own = random.fork(`${round} ${turn} ${fault}`);
      await sleep(own.between(0, 400));
      const fromClock = world.latestClock();
      await faults[fault]?.(world, own, (detail) => record({ type: "fault", fault, detail }), schedule);
      record({ type: "fault over", fault, fromClock, toClock: world.latestClock() });
    };
    const inflictInTurn = async (names: string[]): Promise<void> => {
      for (const [turn, name] of names.entries()) await inflict(name, turn);
    };
    await Promise.all([inflict(KILL), inflictInTurn(deck.splice(0, count))]);
    // So that the next fault has something to break.
    await progress.flowing();
  }
}
