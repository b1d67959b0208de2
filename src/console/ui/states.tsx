import type { ReactNode } from "react";
import type { Problem } from "../api/problem.js";
import { useIsDisconnected } from "../api/session.js";
import type { Polled } from "../api/use-polled.js";
import { Icon, type IconName } from "./icon.js";

/** A query's data, or why there is none. */
export function Loaded<Data>({ from, children }: { from: Polled<Data>; children(data: Data): ReactNode }): ReactNode {
  if (from.problem !== undefined) return <Failed problem={from.problem} />;
  return from.data === undefined ? <Loading /> : children(from.data);
}

export function Loading(): ReactNode {
  if (useIsDisconnected()) {
    return (
      <Empty icon="plug" title="Waiting for the broker">
        This will load as soon as it is back.
      </Empty>
    );
  }
  return (
    <div className="state loading" role="status">
      <span className="spinner" />
      Loading…
    </div>
  );
}

export function Failed({ problem }: { problem: Problem }): ReactNode {
  const isForbidden = problem.code === "FORBIDDEN";
  return (
    <Empty icon={isForbidden ? "lock" : "alert"} title={isForbidden ? "Not allowed" : "This cannot be shown"}>
      {problem.message}
    </Empty>
  );
}

interface EmptyProps {
  icon?: IconName;
  title: string;
  children?: ReactNode;
}

export function Empty({ icon = "inbox", title, children }: EmptyProps): ReactNode {
  return (
    <div className="state" role="status">
      <Icon name={icon} />
      <strong>{title}</strong>
      <div>{children}</div>
    </div>
  );
}
