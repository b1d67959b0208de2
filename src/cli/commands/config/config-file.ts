import { ConfigDocument } from "../../../model/config/config-document.js";
import type { ConfigNote } from "../../../model/config/place.js";
import { BrokerError } from "../../../model/errors.js";
import { warn } from "../../output/output.js";
import { readText } from "../publish/input.js";

/** A configuration that a command was given. */
export class ConfigFile extends ConfigDocument {
  /** "-" is stdin. */
  static async read(path: string): Promise<ConfigFile> {
    // A configuration begins with an ASCII character, as JSON does.
    const { name, text } = await readText(path, { isJson: true });
    return new ConfigFile(name, text);
  }

  /** Prints the mistakes that a broker found in it, each with its line, and gives the error to end with. */
  explain(error: unknown): unknown {
    if (!(error instanceof BrokerError) || !Array.isArray(error.details.mistakes)) return error;
    const mistakes = (error.details.mistakes as ConfigNote[]).toSorted(
      (a, b) => this.offsetOf(a.path) - this.offsetOf(b.path),
    );
    const lines = mistakes.map((mistake) => this.describe(mistake));
    for (const line of lines.slice(0, -1)) warn(line);
    return new BrokerError(error.code, `${lines.at(-1)} Nothing was changed.`, { cause: error });
  }
}
