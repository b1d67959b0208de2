import type { Comparison, Report, Summary, TrialResult } from "./report.js";

/** Above this share of a core, a figure may say more about the load process than about the server. */
const BUSY_LOAD_SHARE = 0.85;

export function formatReport({ machine, runs, seconds, scenarios, trials, skipped }: Report): string {
  const lines = [
    `Node ${machine.node} on ${machine.platform}, ${machine.cpu}, ${machine.cores} cores`,
    `Median (min-max) of ${runs} x ${seconds} s, interleaved, after a warm-up. Load CPU is per run, of one core.`,
  ];
  if (machine.tempDirectoryInMemory) {
    lines.push("WARNING: the temporary directory is in memory, so syncs cost nothing. Point TMPDIR at a disk.");
  }
  const skips = skipped.flatMap(({ name, missing }) => ["", `${name}: SKIPPED, since this machine lacks ${missing}`]);
  return [...lines, ...scenarios.flatMap(formatComparison), ...trials.flatMap(formatTrial), ...skips].join("\n");
}

function formatComparison({ name, description, subject, reference, ratio, target }: Comparison): string[] {
  const verdict = target ? `target ${target.ratio} x: ${target.met ? "met" : "MISSED"}` : "no target";
  return [
    "",
    `${name}: ${description}`,
    formatSummary(subject),
    formatSummary(reference),
    // At a fixed offered rate, the ratio of the rates says nothing.
    ...(subject.latencyMs ? [] : [`  ratio ${ratio.toFixed(2)} x, ${verdict}`]),
  ];
}

function formatTrial({ name, description, findings }: TrialResult): string[] {
  const lines = findings.map(({ name, unit, value, reference, maxRatio }) => {
    const ratio = value / reference;
    const figures = `${value.toFixed(1)} against ${reference.toFixed(1)} ${unit}`;
    const verdict = `target at most ${maxRatio} x: ${ratio <= maxRatio ? "met" : "MISSED"}`;
    return `  ${name.padEnd(24)} ${figures.padEnd(26)} ratio ${ratio.toFixed(2)} x, ${verdict}`;
  });
  return ["", `${name}: ${description}`, ...lines];
}

function formatSummary({ name, unit, perSecond, latencyMs, samples }: Summary): string {
  const rate = `${whole(perSecond.median).padStart(9)} ${unit}/s`;
  const spread = latencyMs
    ? `median ${latencyMs.median.toFixed(1)} ms, p99 ${latencyMs.p99.toFixed(1)} ms`
    : `(${whole(perSecond.min)}-${whole(perSecond.max)})`;
  const shares = samples.map(({ loadCpuShare }) => `${whole(loadCpuShare * 100)}%`).join(" ");
  const warning = samples.some(({ loadCpuShare }) => loadCpuShare > BUSY_LOAD_SHARE) ? " (may be the limit)" : "";
  return `  ${name.padEnd(24)} ${rate.padEnd(22)} ${spread.padEnd(21)} load CPU ${shares}${warning}`;
}

function whole(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}
