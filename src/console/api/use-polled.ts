import type { OperationVariables, TypedDocumentNode } from "@apollo/client";
import { useQuery } from "@apollo/client/react";
import { useEffect } from "react";
import { isLasting, type Problem, problemOf } from "./problem.js";
import { UNCACHED } from "./session.js";

export interface Polled<Data> {
  data: Data | undefined;
  problem: Problem | undefined;
}

/** A query that is asked again `everyMs` after each answer, while the page is on show, and after each action. */
export function usePolled<Data, Variables extends OperationVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  everyMs = 2000,
): Polled<Data> {
  const { data, error, stopPolling } = useQuery(query as TypedDocumentNode<Data, OperationVariables>, {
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
  return { data: data as Data | undefined, problem };
}

function isHidden(): boolean {
  return document.hidden;
}
