export interface Spread {
  median: number;
  min: number;
  max: number;
}

export function spreadOf(values: number[]): Spread {
  const centre = (values.length - 1) / 2;
  const middle = values.toSorted((a, b) => a - b).slice(Math.floor(centre), Math.ceil(centre) + 1);
  const median = middle.reduce((sum, value) => sum + value) / middle.length;
  return { median, min: Math.min(...values), max: Math.max(...values) };
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] as number;
}

export function latencyFigures(latenciesMs: number[]): { count: number; p50Ms: number; p99Ms: number } {
  return { count: latenciesMs.length, p50Ms: percentile(latenciesMs, 0.5), p99Ms: percentile(latenciesMs, 0.99) };
}
