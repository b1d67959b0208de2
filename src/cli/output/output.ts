import { escapeControls, toJsonLine } from "./escape.js";
import { EXIT_CODES, Failure } from "./exit-codes.js";

/** Whoever was reading stdout has had enough, as `head` does. It ends a command without a word. */
export class OutputClosed extends Error {}

/** Resolves once stdout has taken it, so that a slow reader slows the command down. */
export function write(data: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(data, (error) => (error ? reject(explain(error)) : resolve()));
  });
}

function explain(error: NodeJS.ErrnoException): Error {
  if (error.code === "EPIPE" || error.code === "ECONNRESET") return new OutputClosed();
  return new Failure(EXIT_CODES.refused, `Cannot write the output: ${error.message}.`);
}

export async function printLines(lines: readonly string[]): Promise<void> {
  if (lines.length > 0) await write(`${lines.map(escapeControls).join("\n")}\n`);
}

/** One result: its raw value for a program, or else words for a person. */
export function printResult({ json }: { json: boolean }, value: unknown, ...words: string[]): Promise<void> {
  return printLines(json ? [toJsonLine(value)] : words);
}

export function warn(message: string): void {
  process.stderr.write(`tailwater: ${escapeControls(message)}\n`);
}

/** For what would only clutter a script's log. */
export function tellPerson(message: string): void {
  if (process.stderr.isTTY) warn(message);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
