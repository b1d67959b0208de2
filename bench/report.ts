import { describeMachine, type Machine } from "./machine.js";
import type { Latency, Sample } from "./runner.js";
import type { Finding } from "./scale/trial.js";
import { canRun, type Measurement, measurementName, missingFor, type Scenario } from "./scenario.js";

export interface Report {
  machine: Machine;
  runs: number;
  seconds: number;
  scenarios: Comparison[];
  trials: TrialResult[];
  skipped: { name: string; missing: string }[];
}

export interface TrialResult {
  name: string;
  description: string;
  findings: Finding[];
}

export interface Comparison {
  name: string;
  description: string;
  subject: Summary;
  reference: Summary;
  /** Of the two medians. */
  ratio: number;
  target: { ratio: number; met: boolean } | null;
}

export interface Summary {
  name: string;
  unit: string;
  perSecond: { median: number; min: number; max: number };
  /** For each figure, the median of the runs. */
  latencyMs?: Latency;
  samples: Sample[];
}

export function buildReport(
  scenarios: Scenario[],
  samplesByName: Map<string, Sample[]>,
  trials: TrialResult[],
  settings: { runs: number; seconds: number },
): Report {
  return {
    machine: describeMachine(),
    ...settings,
    scenarios: scenarios.filter(canRun).map((scenario) => compare(scenario, samplesByName)),
    trials,
    skipped: scenarios.flatMap((scenario) => {
      const missing = missingFor(scenario);
      return missing === undefined ? [] : [{ name: scenario.name, missing }];
    }),
  };
}

function compare(scenario: Scenario, samplesByName: Map<string, Sample[]>): Comparison {
  const { name, description, targetRatio } = scenario;
  const subject = summarise(scenario.subject, samplesByName);
  const reference = summarise(scenario.reference, samplesByName);
  const ratio = subject.perSecond.median / reference.perSecond.median;
  const target = targetRatio === undefined ? null : { ratio: targetRatio, met: ratio >= targetRatio };
  return { name, description, subject, reference, ratio, target };
}

function summarise(measurement: Measurement, samplesByName: Map<string, Sample[]>): Summary {
  const name = measurementName(measurement);
  const samples = samplesByName.get(name);
  if (!samples) throw new Error(`${name} was not measured.`);
  const rates = samples.map(({ perSecond }) => perSecond);
  const perSecond = { median: median(rates), min: Math.min(...rates), max: Math.max(...rates) };
  const latencies = samples.flatMap(({ latencyMs }) => latencyMs ?? []);
  const middle = (figure: keyof Latency): number => median(latencies.map((latency) => latency[figure]));
  const latencyMs = latencies.length === 0 ? undefined : { median: middle("median"), p99: middle("p99") };
  return { name, unit: measurement.workload.unit, perSecond, latencyMs, samples };
}

function median(values: number[]): number {
  const centre = (values.length - 1) / 2;
  const middle = values.toSorted((a, b) => a - b).slice(Math.floor(centre), Math.ceil(centre) + 1);
  return middle.reduce((sum, value) => sum + value) / middle.length;
}
