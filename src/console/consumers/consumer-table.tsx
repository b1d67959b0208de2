import type { ReactNode } from "react";
import type { ConsumerSummaryFragment } from "../generated/operations.js";
import { SortHead } from "../tables/searching.js";
import { Sparkline } from "../ui/chart.js";
import { formatCount, formatSpan } from "../ui/format.js";
import { Ago, Elapsed } from "../ui/layout.js";
import { NameLink } from "../ui/name-link.js";
import { Names } from "../ui/text.js";
import { useBacklogHistory } from "./backlog-history.js";

interface Props {
  consumers: readonly ConsumerSummaryFragment[];
  isSortable?: boolean;
}

export function ConsumerTable({ consumers, isSortable }: Props): ReactNode {
  const historyOf = useBacklogHistory(consumers);
  const head = (label: string, by: string, className?: string): ReactNode =>
    isSortable ? (
      <SortHead by={by} direction={by === "" ? "ascending" : "descending"} className={className}>
        {label}
      </SortHead>
    ) : (
      <th className={className}>{label}</th>
    );
  return (
    <table>
      <thead>
        <tr>
          {head("Consumer", "")}
          <th className="wide-only">Topics</th>
          {head("Backlog", "backlog", "number")}
          <th className="wide-only">Trend</th>
          <th className="number wide-only">In flight</th>
          <th className="number wide-only">To retry</th>
          <th className="number wide-only">Oldest job</th>
          {head("Dead", "dead", "number")}
          <th className="number">Last seen</th>
        </tr>
      </thead>
      <tbody>
        {consumers.map(
          ({ name, paused, topics, oldestPendingAt, backlog, inFlight, waiting, deadLetterCount, lastPolledAt }) => (
            <tr key={name}>
              <th scope="row">
                <NameLink view="consumers" name={name} />
                {paused && (
                  <>
                    {" "}
                    <span className="badge warn">paused</span>
                  </>
                )}
              </th>
              <td className="wide-only">
                <Names className="muted clamped" names={topics} />
              </td>
              <td className="number">{formatCount(backlog)}</td>
              <td className="wide-only">
                <Sparkline points={historyOf(name).backlog} />
              </td>
              <td className="number wide-only">{formatCount(inFlight)}</td>
              <td className="number wide-only">{formatCount(waiting)}</td>
              <td className="number wide-only">
                {oldestPendingAt && <Elapsed since={oldestPendingAt} say={formatSpan} />}
              </td>
              <td className="number">
                <span className={deadLetterCount > 0 ? "badge bad" : undefined}>{formatCount(deadLetterCount)}</span>
              </td>
              <td className="number">
                <Ago instant={lastPolledAt} />
              </td>
            </tr>
          ),
        )}
      </tbody>
    </table>
  );
}
