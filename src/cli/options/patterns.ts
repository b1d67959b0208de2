import { patternHint } from "../../model/topics/pattern-hint.js";
import { warn } from "../output/output.js";
import { addWords } from "./flags.js";

/** Warns of each pattern that uses another system's syntax, and so matches only a topic of that very name. */
export function warnOfPatterns(patterns: readonly string[]): void {
  for (const hint of patterns.map(patternHint)) if (hint !== undefined) warn(hint);
}

/** Reads `--topics`. */
export function addPatterns(text: string, earlier?: string[]): string[] {
  warnOfPatterns(addWords(text));
  return addWords(text, earlier);
}
