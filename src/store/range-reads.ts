// What both stores do alike when they read the log.
import { weightOf } from "../model/message.js";
import type { Range, Slice } from "../rules/ports/log-reads.js";
import { fromMessageRow, type MessageRow } from "./columns/columns.js";

/** How many ids one scan of the log may cover. */
const SCAN_LENGTH = 4096;
/** The same for a count, which reads no payloads. */
export const COUNT_LENGTH = 16_384;

/** Takes rows until a budget is spent. */
export class SliceBuilder {
  readonly slice: Slice = { messages: [], stoppedAt: undefined };
  #bytes = 0;

  constructor(
    private readonly limit: number,
    private readonly maxBytes: number,
  ) {}

  /** True once it is full. */
  readonly add = (row: MessageRow): boolean => {
    const message = fromMessageRow(row);
    this.#bytes += weightOf(message);
    const isFull = this.slice.messages.push(message) === this.limit || this.#bytes >= this.maxBytes;
    if (isFull) this.slice.stoppedAt = message.id;
    return isFull;
  };
}

export function toSlice(rows: readonly MessageRow[], limit: number, maxBytes: number): Slice {
  const builder = new SliceBuilder(limit, maxBytes);
  rows.some(builder.add);
  return builder.slice;
}

/** The lowest or highest id of a message above `after` and up to `through`. */
export type FindBoundaryId = (
  edge: "lowest" | "highest",
  after: number,
  through: number,
) => Promise<number | undefined>;

/** Reads the first part of a range that no index narrows, by passing `take` a part that is short enough to scan. */
export async function scanRange(
  range: Range,
  boundaryId: FindBoundaryId,
  take: (part: Range) => Promise<Slice>,
): Promise<Slice> {
  if (range.through - range.after <= SCAN_LENGTH) return take(range);
  const start = await boundaryId(range.newestFirst ? "highest" : "lowest", range.after, range.through);
  if (start === undefined) return { messages: [], stoppedAt: undefined };
  const after = Math.max(range.after, start - SCAN_LENGTH);
  const through = Math.min(range.through, start + SCAN_LENGTH);
  const slice = await take({ ...range, after, through });
  const coversRange = range.newestFirst ? after === range.after : through === range.through;
  if (slice.stoppedAt !== undefined || coversRange) return slice;
  // Stop at a real message's id. Any other number could lie between two runs, and be reported as a gap.
  const farthest = await boundaryId(range.newestFirst ? "lowest" : "highest", after, through);
  const last = slice.messages.at(-1)?.id ?? start;
  return { ...slice, stoppedAt: (range.newestFirst ? Math.min : Math.max)(farthest ?? last, last) };
}
