import { useEffect } from "react";
import { ChangeNotifier, useChanges } from "../api/change-notifier.js";
import type { ConsumerSummaryFragment } from "../generated/operations.js";
import { type Point, withPoint } from "../ui/samples.js";
import { useIsCurrent } from "../ui/states.js";

export interface BacklogHistory {
  backlog: Point[];
  inFlight: Point[];
}

const MAX_CONSUMERS = 200;
const NOTHING: BacklogHistory = { backlog: [], inFlight: [] };
/** The broker keeps no history, so this is what the console has seen. The least recently seen come first. */
const histories = new Map<string, BacklogHistory>();
const changes = new ChangeNotifier();

/** Samples the consumers now, and at intervals while the data is current. Gives each one's history. */
export function useBacklogHistory(consumers: readonly ConsumerSummaryFragment[]): (name: string) => BacklogHistory {
  const isCurrent = useIsCurrent();
  useChanges(changes);
  useEffect(() => {
    if (!isCurrent) return;
    sample(consumers);
    // React does not re-render for an unchanged answer, but the chart still needs a point.
    const timer = setInterval(() => document.hidden || sample(consumers), 2500);
    return () => clearInterval(timer);
  }, [consumers, isCurrent]);
  return (name) => histories.get(name) ?? NOTHING;
}

function sample(consumers: readonly ConsumerSummaryFragment[]): void {
  const at = Date.now();
  for (const { name, backlog, inFlight } of consumers) {
    const before = histories.get(name) ?? NOTHING;
    histories.delete(name);
    histories.set(name, {
      backlog: withPoint(before.backlog, { at, value: backlog }),
      inFlight: withPoint(before.inFlight, { at, value: inFlight }),
    });
  }
  for (const name of [...histories.keys()].slice(0, -MAX_CONSUMERS)) histories.delete(name);
  changes.notify();
}
