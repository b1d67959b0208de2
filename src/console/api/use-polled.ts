import type { OperationVariables, TypedDocumentNode } from "@apollo/client";
import { useQuery } from "@apollo/client/react";
import { useEffect, useRef } from "react";
import { isLasting, type Problem, problemOf, RETRY_MS } from "./problem.js";
import { UNCACHED } from "./session.js";

export interface Polled<Data> {
  /** Beside a problem, it is the last answer from before the database went away. */
  data: Data | undefined;
  problem: Problem | undefined;
}

/** A query that is asked again `everyMs` after each answer, while the page is on show, and after each action. */
export function usePolled<Data, Variables extends OperationVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  everyMs = 2000,
): Polled<Data> {
  const { data, error, refetch, stopPolling } = useQuery(query as TypedDocumentNode<Data, OperationVariables>, {
    ...UNCACHED,
    variables,
    pollInterval: everyMs,
    skipPollAttempt: isHidden,
    notifyOnNetworkStatusChange: false,
  });
  const problem = error && problemOf(error);
  const isOver = isLasting(problem);
  useEffect(() => {
    if (isOver) stopPolling();
  }, [isOver, stopPolling]);

  const isUnavailable = problem?.code === "UNAVAILABLE";
  useEffect(() => {
    if (!isUnavailable || everyMs > 0) return;
    const timer = setInterval(() => refetch().catch(() => {}), RETRY_MS);
    return () => clearInterval(timer);
  }, [isUnavailable, everyMs, refetch]);

  const asked = JSON.stringify(variables);
  const last = useRef<{ asked: string; data: unknown }>(undefined);
  if (problem === undefined) last.current = { asked, data };
  const isKept = (problem === undefined || isUnavailable) && last.current?.asked === asked;
  return { data: isKept ? (last.current?.data as Data | undefined) : undefined, problem };
}

function isHidden(): boolean {
  return document.hidden;
}
