import type { Figure } from "../scenario.js";
import type { Spread } from "../statistics.js";
import type { EntrantResult, Report, ScenarioResult, Verdict } from "./report.js";

export const FIGURE_NAMES: Record<Figure, string> = {
  perSecond: "per second",
  p50Ms: "median, ms",
  p99Ms: "99th percentile, ms",
  residentKB: "resident KB each",
  heapKB: "heap KB each",
  seconds: "seconds",
  lost: "messages lost",
  serverCpuMicros: "server CPU µs each",
  serverCpuShare: "server's share of a core",
  mainThreadShare: "main thread's share of a core",
  loadCpuShare: "load's share of a core",
};

export function number(value: number): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

export function amount(figure: Figure, value: number): string {
  if (figure === "lost") return value.toLocaleString("en-US");
  return figure.endsWith("Share") ? `${Number((value * 100).toFixed(1))}%` : number(value);
}

export function withSpread(figure: Figure, { median, min, max }: Spread): string {
  return amount(figure, median) + (min === max ? "" : ` (${amount(figure, min)}–${amount(figure, max)})`);
}

export function describeRun({ machine, runs, seconds, tiny }: Report): string {
  return [
    `Node ${machine.node} on ${machine.platform}, ${machine.cpu}, ${machine.cores} cores.`,
    `Median (lowest–highest) of ${runs} × ${seconds} s.`,
    ...(tiny ? ["The sizes were tiny, so the figures mean nothing."] : []),
    ...(machine.tempDirectoryInMemory
      ? ["WARNING: the temporary directory is in memory, so syncs cost nothing. Point TMPDIR at a disk."]
      : []),
  ].join(" ");
}

export function describeVerdict(
  verdict: Verdict,
  { entrants }: ScenarioResult,
): { target: string; measured: string; outcome: string } {
  const { figure, bound, value, times, measured, met } = verdict;
  const show = (shown: number): string => (times ? `${number(shown)} ×` : amount(figure, shown));
  const reference = entrants.find(({ name }) => name === times)?.label ?? times ?? "";
  return {
    target: `${FIGURE_NAMES[figure]}: ${bound} ${show(value)} ${reference}`.trim(),
    measured: measured === undefined ? "" : show(measured),
    outcome: met === undefined ? "not judged" : met ? "met" : "MISSED",
  };
}

/** Each once, in the order of first appearance. */
export function contestantsOf(scenarios: ScenarioResult[]): EntrantResult[] {
  const all = scenarios.flatMap(({ entrants }) => entrants);
  return all.filter((entrant) => all.find(({ name }) => name === entrant.name) === entrant);
}

export function withVersion({ label, version }: EntrantResult): string {
  return version ? `${label} ${version}` : label;
}
