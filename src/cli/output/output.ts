import { stringifyJson } from "../../model/json/json.js";
import { CONTROLS, unicodeEscape } from "../../model/text.js";
import { CommandError, EXIT_CODES } from "./exit-codes.js";

/** The reader of stdout has closed it, as `head` does. It ends a command silently. */
export class OutputClosed extends Error {}

/** Resolves once stdout has taken it, so that a slow reader slows the command down. */
export function write(data: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(data, (error) => (error ? reject(explain(error)) : resolve()));
  });
}

function explain(error: NodeJS.ErrnoException): Error {
  if (error.code === "EPIPE" || error.code === "ECONNRESET") return new OutputClosed();
  return new CommandError(EXIT_CODES.refused, `Cannot write the output: ${error.message}.`);
}

export async function printLines(lines: readonly string[]): Promise<void> {
  if (lines.length > 0) await write(`${lines.map(escapeControls).join("\n")}\n`);
}

/** Text such as SDL. Its line breaks and tabs stay, so that a program can read it again. */
export function printSource(text: string): Promise<void> {
  return write(text.replace(/\r\n?/g, "\n").replace(/[^\n\t]+/g, escapeControls));
}

/** One result: its raw value for a program, or else words for a person. */
export function printResult({ json }: { json: boolean }, value: unknown, ...words: string[]): Promise<void> {
  return printLines(json ? [toJsonLine(value)] : words);
}

export function warn(message: string): void {
  process.stderr.write(`tailwater: ${escapeControls(message)}\n`);
}

/** Like `printResult`, on stderr. */
export function printNotice({ json }: { json: boolean }, value: unknown, words: string): void {
  if (json) process.stderr.write(`${toJsonLine(value)}\n`);
  else warn(words);
}

/** Shown only on a terminal, since it would clutter a script's log. */
export function hint(message: string): void {
  if (process.stderr.isTTY) warn(message);
}

/** Text on one line, with nothing that a terminal would obey. It applies in pipes too, which often end at one. */
export function escapeControls(text: string): string {
  return text.replace(CONTROLS, (character) => (character === "\n" ? "\\n" : unicodeEscape(character)));
}

/** In compact JSON controls occur only inside strings, where their escapes mean the same. */
export function toJsonLine(value: unknown): string {
  return escapeControls(stringifyJson(value));
}
