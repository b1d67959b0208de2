import { type GroupResult, resultOf } from "./report/report.js";
import { type RunnerOptions, runInterleaved } from "./runner.js";
import type { Scenario } from "./scenario.js";
import type { Group } from "./scenarios/index.js";
import type { Server } from "./servers/server.js";
import { tailwater } from "./servers/tailwater.js";

export interface Choice {
  /** Of groups, scenarios and trials. */
  names: string[];
  /** Names of servers. Default: all. */
  only?: string[];
  /** Runs wherever the plain broker on SQLite does, and is compared with it. */
  otherBuild?: Server;
}

/** Runs what was chosen of a group. Undefined if that is nothing. */
export async function runGroup(group: Group, choice: Choice, options: RunnerOptions): Promise<GroupResult | undefined> {
  const isChosen = ({ name }: { name: string }): boolean =>
    [name, group.name].some((one) => choice.names.includes(one));
  const chosen = group.scenarios
    .filter(isChosen)
    .map((scenario) => ({ scenario: narrow(scenario, choice), subject: scenario.entrants[0]?.server.name }))
    .filter(({ scenario }) => scenario.entrants.length > 0);
  const result: GroupResult = { name: group.name, scenarios: [], trials: [], failures: [] };

  for (const sitting of group.sharesServers ? [chosen] : chosen.map((one) => [one])) {
    try {
      const samples = await runInterleaved(
        sitting.map(({ scenario }) => scenario),
        options,
      );
      result.scenarios.push(...sitting.map(({ scenario, subject }) => resultOf(scenario, subject, samples)));
    } catch (error) {
      // The minutes spent on the other scenarios still count.
      result.failures.push(error instanceof Error ? error.message : String(error));
    }
  }
  for (const { name, description, run } of group.trials.filter(isChosen)) {
    options.onProgress(`${name}: running`);
    result.trials.push({ name, description, findings: await run(options) });
  }
  return chosen.length + result.trials.length > 0 ? result : undefined;
}

function narrow(scenario: Scenario, { only, otherBuild }: Choice): Scenario {
  const entrants = scenario.entrants.filter(({ server }) => only?.includes(server.name) ?? true);
  const [first, ...rest] = entrants;
  // An application in front of the broker goes by the same name, and a bare build is no match for it.
  const isPlainBroker = first?.server.name === tailwater.name && first.server.start === tailwater.start;
  if (!otherBuild || !isPlainBroker) return { ...scenario, entrants };
  const [figure = "perSecond"] = scenario.figures;
  return {
    ...scenario,
    entrants: [first, { ...first, server: otherBuild }, ...rest],
    targets: [
      ...scenario.targets,
      { figure, bound: figure === "perSecond" ? "at least" : "at most", value: 1, times: otherBuild.name },
    ],
  };
}
