import type { Command } from "commander";
import damerauLevenshtein from "damerau-levenshtein";
import { badInput, quote } from "../../model/errors.js";

const PREFIX = "TAILWATER_";
/** Variables that are set by the tests, by `consume` for its program, or by Kubernetes and Docker for a service. */
const NOT_FOR_FLAGS = /^TAILWATER_(TEST_|MESSAGE_|CONSUMER$|(\w+_)?(SERVICE_(HOST|PORT)|PORT_\d+_(TCP|UDP|SCTP)))/;
const SERVICE_ADDRESS = /^(tcp|udp|sctp):\/\//;

/** Kubernetes sets TAILWATER_PORT to tcp://10.0.0.1:4000 wherever there is a service named tailwater. */
export function dropServiceAddresses(variables: NodeJS.ProcessEnv): void {
  for (const [name, value = ""] of Object.entries(variables)) {
    if (/^TAILWATER_(\w+_)?PORT$/.test(name) && SERVICE_ADDRESS.test(value)) delete variables[name];
  }
}

/**
 * Gives a warning for each TAILWATER_* variable that no command reads. A likely typo for one of `command`'s variables
 * is refused, since the broker would run without a setting that was meant for it. Values are never shown.
 */
export function checkVariables(command: Command, variables: NodeJS.ProcessEnv): string[] {
  const known = new Set(variablesBelow(command.parent ?? command));
  const own = variablesBelow(command);
  const unknown = Object.keys(variables).filter(
    (name) => name.toUpperCase().startsWith(PREFIX) && !known.has(name) && !NOT_FOR_FLAGS.test(name),
  );
  return unknown.map((name) => {
    const given = name.toUpperCase();
    const [nearest = ""] = own.toSorted((a, b) => editDistance(given, a) - editDistance(given, b));
    if (editDistance(given, nearest) <= (nearest.length - PREFIX.length > 5 ? 2 : 1)) {
      throw badInput(`The variable ${quote(name)} is not a setting. Did you mean ${nearest}? Rename it, or unset it.`);
    }
    const longer = own.find((each) => each.startsWith(`${given}_`) || given.startsWith(`${each}_`));
    return `The variable ${quote(name)} is not a setting, and is ignored.${longer ? ` Did you mean ${longer}?` : ""}`;
  });
}

function variablesBelow(command: Command): string[] {
  const own = command.options.map(
    (option) => option.envVar ?? PREFIX + option.name().replaceAll("-", "_").toUpperCase(),
  );
  return [...own, ...command.commands.flatMap(variablesBelow)];
}

/** A swap of two neighbours counts as one edit. */
function editDistance(a: string, b: string): number {
  return damerauLevenshtein(a, b).steps;
}
