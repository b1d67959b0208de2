import { escapeControls, hint, printLines, toJsonLine } from "./output.js";

/** Each heading, with what goes under it. */
export type Columns<Row> = Record<string, (row: Row) => string | number | null>;

export interface Listing<Row> {
  columns: Columns<Row>;
  whenEmpty: string;
  /** Default: the row itself. */
  toJson?(row: Row): unknown;
}

export interface PagedListing<Row> extends Listing<Row> {
  /** Where the page after this row starts. */
  cursorOf(row: Row): string;
}

/** Rows are buffered to be aligned, but only this many characters of them. */
const MAX_BUFFERED_LENGTH = 1_000_000;
/** A longer cell pushes only its own row out of line. */
const MAX_COLUMN_WIDTH = 60;

/** A table, or one line of JSON for each row. */
export async function printList<Row>(
  { json }: { json: boolean },
  pages: AsyncIterable<Row[]> | Row[][],
  { columns, whenEmpty, toJson = (row) => row }: Listing<Row>,
): Promise<void> {
  if (json) {
    for await (const page of pages) await printLines(page.map((row) => toJsonLine(toJson(row))));
    return;
  }
  const widths: number[] = [];
  const buffered = [Object.keys(columns)];
  let bufferedLength = 0;
  let isEmpty = true;
  for await (const page of pages) {
    for (const row of page) {
      const cells = Object.values(columns).map((cellOf) => escapeControls(String(cellOf(row) ?? "-")));
      buffered.push(cells);
      bufferedLength += cells.join("").length;
      isEmpty = false;
    }
    if (bufferedLength < MAX_BUFFERED_LENGTH) continue;
    await printLines(aligned(buffered.splice(0), widths));
    bufferedLength = 0;
  }
  if (isEmpty) hint(whenEmpty);
  else await printLines(aligned(buffered, widths));
}

/** Widens `widths` to fit, so that later rows can keep to the same columns. */
export function aligned(rows: readonly string[][], widths: number[] = []): string[] {
  for (const cells of rows) {
    for (const [index, { length }] of cells.entries()) {
      widths[index] = Math.max(widths[index] ?? 0, Math.min(length, MAX_COLUMN_WIDTH));
    }
  }
  return rows.map((cells) =>
    cells.map((cell, index) => (index === cells.length - 1 ? cell : cell.padEnd(widths[index] ?? 0))).join("  "),
  );
}
