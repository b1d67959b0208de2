import type { ReactNode } from "react";
import { usePolled } from "../api/use-polled.js";
import { hrefOf } from "../app/route.js";
import { PoliciesDocument, type PolicyFragment } from "../generated/operations.js";
import { formatBytes, plural } from "../ui/format.js";
import { Card } from "../ui/layout.js";
import { NameLink } from "../ui/name-link.js";
import { Empty, Loaded } from "../ui/states.js";

export function PolicyList(): ReactNode {
  return (
    <Card title="Policies" className="side" tools={<a href={hrefOf("topics", { name: ">" })}>Defaults</a>}>
      <Loaded from={usePolled(PoliciesDocument, {}, 5000)}>
        {({ policies }) =>
          policies.length === 0 ? (
            <Empty title="No policies yet">
              Messages are kept for 24 hours. Choose a topic or a branch to change that.
            </Empty>
          ) : (
            <table>
              <thead>
                <tr>
                  <th>Pattern</th>
                  <th>In force, with what it inherits</th>
                </tr>
              </thead>
              <tbody>
                {policies.map((policy) => (
                  <tr key={policy.pattern}>
                    <th scope="row">
                      <NameLink view="topics" name={policy.pattern} />
                    </th>
                    <td className="muted">{summaryOf(policy)}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          )
        }
      </Loaded>
    </Card>
  );
}

function summaryOf({ maxAge, compact, requireOwner, deleteWhenAcked, maxMessages, maxBytes }: PolicyFragment): string {
  const parts = [
    maxAge === null ? "Kept forever" : `Kept for ${maxAge}`,
    compact && "latest of each key",
    requireOwner && "owner required",
    deleteWhenAcked && "deleted when acked",
    maxMessages && `up to ${plural(maxMessages, "message")} in each topic`,
    maxBytes && `up to ${formatBytes(maxBytes)} in each topic`,
  ];
  return parts.filter(Boolean).join(", ");
}
