import type { ReactNode } from "react";
import { checkMayListConsumers } from "../../model/consumers/access.js";
import { useGrants, useRefusal } from "../api/grants.js";
import { MessageJobsDocument } from "../generated/operations.js";
import { Pager, usePage } from "../tables/paging.js";
import { NameLink } from "../ui/name-link.js";
import { Loaded } from "../ui/states.js";
import { JobStatus } from "./job-status.js";

/** Where a message stands with each consumer of its topic. A token that may use no consumer sees nothing of it. */
export function MessageJobs({ id }: { id: string }): ReactNode {
  return useRefusal(checkMayListConsumers) === undefined && <JobTable id={id} />;
}

function JobTable({ id }: { id: string }): ReactNode {
  const { admin } = useGrants();
  const page = usePage({
    query: MessageJobsDocument,
    size: 20,
    // With the id, so that another message opens at its first page.
    param: `consumers-${id}`,
    variablesFor: (after, first) => ({ id, after, first }),
    rowsOf: ({ message }) => message?.consumers ?? [],
    cursorOf: ({ consumer }) => consumer,
  });

  function whyEmpty(): string {
    if (page.answer?.message === null) return "The message is no longer stored.";
    if (page.number > 1) return "No more consumers.";
    return `No consumer ${admin ? "" : "that this token may use "}takes its topic.`;
  }

  return (
    <>
      <h3>Consumers</h3>
      <Pager page={page} />
      <Loaded from={page}>
        {(jobs) =>
          jobs.length === 0 ? (
            <p className="muted">{whyEmpty()}</p>
          ) : (
            <table className="message-jobs" aria-label="Where it stands with each consumer">
              <tbody>
                {jobs.map(({ consumer, ...job }) => (
                  <tr key={consumer}>
                    <th scope="row">
                      <NameLink view="consumers" name={consumer} />
                    </th>
                    <td>
                      <JobStatus job={job} />
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          )
        }
      </Loaded>
    </>
  );
}
