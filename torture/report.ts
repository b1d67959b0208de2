import { rulesFor } from "./check/check.js";
import { Facts, groupBy, type Violation } from "./check/facts.js";
import type { Entry } from "./history.js";

const SHOWN_PER_RULE = 5;

/** What happened in a run, and each rule's verdict. */
export function formatReport(history: readonly Entry[], violations: readonly Violation[]): string {
  const facts = new Facts(history);
  const faults = [...groupBy(facts.all("fault"), ({ fault }) => fault)].sort(([a], [b]) => a.localeCompare(b));
  const counts: [string, unknown[]][] = [
    ...faults,
    ["faults in all", facts.all("fault")],
    ["messages confirmed", facts.all("confirmed").flatMap(({ messages }) => messages)],
    ["messages received", facts.all("received")],
    ["readers' restarts", facts.all("back").filter(({ after }) => after === "restart")],
    ["readers' changes of API process", facts.all("back").filter(({ after }) => after === "change of API process")],
    ["single schedules", facts.all("scheduled")],
    ["occurrences of repeating schedules", facts.all("schedules finished").flatMap(({ occurrences }) => occurrences)],
    ["gaps told", facts.all("gap")],
    ["leases", facts.all("leased")],
    ["redeliveries", facts.all("leased").filter(({ attempt }) => attempt > 1)],
  ];
  const verdicts = rulesFor(history).flatMap((rule) => {
    const found = violations.filter((violation) => violation.rule === rule);
    if (found.length === 0) return [`      ok  ${rule}`];
    const examples = found.slice(0, SHOWN_PER_RULE).map(({ text }) => `            ${text}`);
    return [`  FAILED  ${rule} (${found.length})`, ...examples];
  });
  return [...counts.map(([what, { length }]) => `${String(length).padStart(8)}  ${what}`), "", ...verdicts].join("\n");
}
