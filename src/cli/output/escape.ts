import { stringifyJson } from "../../model/json/json.js";
import { unicodeEscape } from "../../model/text.js";

const CONTROLS = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** Text on one line, with nothing that a terminal would obey. It applies in pipes too, which often end at one. */
export function escapeControls(text: string): string {
  return text.replace(CONTROLS, (character) => (character === "\n" ? "\\n" : unicodeEscape(character)));
}

/** In compact JSON controls occur only inside strings, where their escapes mean the same. */
export function toJsonLine(value: unknown): string {
  return escapeControls(stringifyJson(value));
}
