import type { Machine } from "../machine.js";
import type { Finding } from "../scale/trial.js";
import { type Entrant, type Figure, missingFor, type Sample, type Scenario, type Target } from "../scenario.js";
import { type Spread, spreadOf } from "../statistics.js";

/** All that a run found. It is saved as JSON, and the docs are drawn from it. */
export interface Report {
  machine: Machine;
  runs: number;
  seconds: number;
  tiny: boolean;
  groups: GroupResult[];
}

export interface GroupResult {
  name: string;
  scenarios: ScenarioResult[];
  trials: { name: string; description: string; findings: Finding[] }[];
  /** Scenarios that broke off, and why. They have no result. */
  failures: string[];
}

export interface ScenarioResult extends Pick<Scenario, "name" | "title" | "figures"> {
  entrants: EntrantResult[];
  verdicts: Verdict[];
}

export interface EntrantResult {
  name: string;
  label: string;
  version?: string;
  syncs?: string;
  note?: string;
  /** Why it was skipped: what the machine lacks. */
  missing?: string;
  summary: Partial<Record<Figure, Spread>>;
  samples: Sample[];
}

/** Without `measured` and `met` if an entrant that it needs did not run. */
export interface Verdict extends Target {
  measured?: number;
  met?: boolean;
}

const HOLDS: Record<Target["bound"], (measured: number, value: number) => boolean> = {
  "at least": (measured, value) => measured >= value,
  above: (measured, value) => measured > value,
  "at most": (measured, value) => measured <= value,
  under: (measured, value) => measured < value,
};

/** `subject` is the name of the server that the targets are for. */
export function resultOf(
  scenario: Scenario,
  subject: string | undefined,
  samples: Map<Entrant, Sample[]>,
): ScenarioResult {
  const { name, title, figures, targets } = scenario;
  const entrants = scenario.entrants.map((entrant) => summarise(entrant, samples.get(entrant) ?? []));
  return { name, title, figures, entrants, verdicts: targets.map((target) => judge(target, subject, entrants)) };
}

function summarise(entrant: Entrant, samples: Sample[]): EntrantResult {
  const { name, label = name, version, syncs } = entrant.server;
  const summary: EntrantResult["summary"] = {};
  for (const figure of Object.keys(samples[0] ?? {}) as Figure[]) {
    const values = samples.flatMap((sample) => sample[figure] ?? []);
    if (values.length > 0) summary[figure] = spreadOf(values);
  }
  return { name, label, version, syncs, note: entrant.note, missing: missingFor(entrant), summary, samples };
}

function judge(target: Target, subject: string | undefined, entrants: EntrantResult[]): Verdict {
  const spread = (name: string | undefined) =>
    entrants.find((entrant) => entrant.name === name)?.summary[target.figure];
  // One lost message in any run is too many, so a median will not do.
  const own = spread(subject)?.[target.figure === "lost" ? "max" : "median"];
  const reference = target.times === undefined ? 1 : spread(target.times)?.median;
  if (own === undefined || reference === undefined) return target;
  const measured = own / reference;
  return { ...target, measured, met: HOLDS[target.bound](measured, target.value) };
}
