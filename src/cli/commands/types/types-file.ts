import { BrokerError } from "../../../model/errors.js";
import { plural } from "../../../model/text.js";
import { warn } from "../../output/output.js";
import { readText } from "../publish/input.js";

/** "-" is stdin. */
export async function readTypesFile(path: string): Promise<{ name: string; sdl: string }> {
  const { name, text } = await readText(path);
  return { name, sdl: text };
}

/** Prints each breaking change on a line of its own, and gives the error to end with. A mistake gets its file's name. */
export function explainRefusedTypes(error: unknown, name: string, forceFlag: string): unknown {
  if (!(error instanceof BrokerError)) return error;
  const { line, breakingChanges } = error.details;
  const reworded = (message: string): BrokerError => new BrokerError(error.code, message, { cause: error });
  if (line !== undefined) return reworded(`${name}:${line}: ${error.message.replace(/^At line \d+: /, "")}`);
  if (!Array.isArray(breakingChanges)) return error;
  for (const change of breakingChanges) warn(change);
  const count = plural(breakingChanges.length, "breaking change");
  return reworded(`${name} has ${count}, so nothing was changed. To put it anyway, give ${forceFlag}.`);
}
