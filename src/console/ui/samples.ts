export interface Point {
  at: number;
  /** Null breaks the line: nothing is known of that time. */
  value: number | null;
}

export const CHART_SPAN_MS = 10 * 60_000;
/** Readings further apart than this are not joined, since the page was hidden or the broker away. */
const LONGEST_STEP_MS = 15_000;

/** The points with one more, and without those that have grown too old. */
export function withPoint(points: readonly Point[], point: Point): Point[] {
  const last = points.at(-1);
  const pause = last !== undefined && point.at - last.at > LONGEST_STEP_MS ? [{ at: last.at, value: null }] : [];
  return [...points.filter(({ at }) => at > point.at - CHART_SPAN_MS && at < point.at), ...pause, point];
}

/** The segments between breaks, as SVG points in a box 100 by 100. */
export function linesOf(points: readonly Point[], from: number, to: number, top: number): [number, number][][] {
  const lines: [number, number][][] = [[]];
  for (const { at, value } of points) {
    if (value === null) lines.push([]);
    else if (at >= from) lines.at(-1)?.push([(100 * (at - from)) / (to - from), 100 - (100 * value) / top]);
  }
  return lines.filter((line) => line.length > 0);
}

export function highestOf(points: readonly Point[]): number {
  return Math.max(0, ...points.map(({ value }) => value ?? 0));
}
