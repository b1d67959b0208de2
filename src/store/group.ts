import { BrokerError } from "../model/errors.js";
import type { Call, Outcome } from "../rules/command.js";
import { type CommandName, commandNamed } from "../rules/commands.js";
import type { Tx } from "../rules/ports/tx.js";

export interface NamedCall extends Call<unknown> {
  name: CommandName;
  /** See `Store.run`. */
  sequence?: string;
}

/** Runs calls in order in one transaction. Neighbours that name the same command are handed to it together. */
export async function runGroup(tx: Tx, calls: readonly NamedCall[]): Promise<Outcome<unknown>[]> {
  const outcomes: Outcome<unknown>[] = [];
  while (outcomes.length < calls.length) {
    const start = outcomes.length;
    const { name } = calls[start] as NamedCall;
    let end = start + 1;
    while (calls[end]?.name === name) end++;
    for (const outcome of await commandNamed(name).run(tx, calls.slice(start, end))) outcomes.push(outcome);
    if (outcomes.length !== end) throw new Error(`The command ${name} did not answer each of its calls.`);
  }
  return outcomes;
}

export interface Waiter {
  resolve(value: never): void;
  reject(error: Error): void;
}

export function settle(waiter: Waiter, outcome: Outcome<unknown>): void {
  if ("value" in outcome) waiter.resolve(outcome.value as never);
  else waiter.reject(new BrokerError(outcome.failure.code, outcome.failure.message, outcome.failure));
}
