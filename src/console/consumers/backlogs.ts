import { useEffect } from "react";
import { Signal, useSignal } from "../api/signal.js";
import type { ConsumerSummaryFragment } from "../generated/operations.js";
import { type Point, withPoint } from "../ui/samples.js";
import { useIsCurrent } from "../ui/states.js";

export interface BacklogHistory {
  backlog: Point[];
  inFlight: Point[];
}

const MOST_CONSUMERS = 200;
const NOTHING: BacklogHistory = { backlog: [], inFlight: [] };
/** The broker keeps no history, so this is what any view has seen. The longest unseen come first. */
const histories = new Map<string, BacklogHistory>();
const changes = new Signal();

/** Notes the consumers as they are now, and again at intervals while that is known. Gives what is known of each. */
export function useBacklogs(consumers: readonly ConsumerSummaryFragment[]): (name: string) => BacklogHistory {
  const isCurrent = useIsCurrent();
  useSignal(changes);
  useEffect(() => {
    if (!isCurrent) return;
    note(consumers);
    // An answer that equals the last one is no change to React, and is still a reading.
    const timer = setInterval(() => document.hidden || note(consumers), 2500);
    return () => clearInterval(timer);
  }, [consumers, isCurrent]);
  return (name) => histories.get(name) ?? NOTHING;
}

function note(consumers: readonly ConsumerSummaryFragment[]): void {
  const at = Date.now();
  for (const { name, backlog, inFlight } of consumers) {
    const before = histories.get(name) ?? NOTHING;
    histories.delete(name);
    histories.set(name, {
      backlog: withPoint(before.backlog, { at, value: backlog }),
      inFlight: withPoint(before.inFlight, { at, value: inFlight }),
    });
  }
  for (const name of [...histories.keys()].slice(0, -MOST_CONSUMERS)) histories.delete(name);
  changes.announce();
}
