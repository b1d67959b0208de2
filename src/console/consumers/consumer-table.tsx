import type { ReactNode } from "react";
import { hrefOf } from "../app/route.js";
import type { ConsumerSummaryFragment } from "../generated/operations.js";
import { Sparkline } from "../ui/chart.js";
import { formatCount } from "../ui/format.js";
import { Ago } from "../ui/layout.js";
import { useBacklogHistory } from "./backlog-history.js";

export function ConsumerTable({ consumers }: { consumers: readonly ConsumerSummaryFragment[] }): ReactNode {
  const historyOf = useBacklogHistory(consumers);
  return (
    <table>
      <thead>
        <tr>
          <th>Consumer</th>
          <th className="wide-only">Topics</th>
          <th className="number">Backlog</th>
          <th className="wide-only">Trend</th>
          <th className="number wide-only">In flight</th>
          <th className="number wide-only">To retry</th>
          <th className="number">Dead</th>
          <th className="number">Last seen</th>
        </tr>
      </thead>
      <tbody>
        {consumers.map(({ name, topics, backlog, inFlight, waiting, deadLetterCount, lastPolledAt }) => (
          <tr key={name}>
            <th scope="row">
              <a className="name" href={hrefOf("consumers", { name })}>
                {name}
              </a>
            </th>
            <td className="wide-only">
              <code className="muted clamped">{topics.join("  ")}</code>
            </td>
            <td className="number">{formatCount(backlog)}</td>
            <td className="wide-only">
              <Sparkline points={historyOf(name).backlog} />
            </td>
            <td className="number wide-only">{formatCount(inFlight)}</td>
            <td className="number wide-only">{formatCount(waiting)}</td>
            <td className="number">
              <span className={deadLetterCount > 0 ? "badge bad" : undefined}>{formatCount(deadLetterCount)}</span>
            </td>
            <td className="number">
              <Ago instant={lastPolledAt} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
