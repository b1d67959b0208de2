import type { ReactNode } from "react";
import { usePolled } from "../api/use-polled.js";
import { hrefOf } from "../app/route.js";
import { DeadLetterCountsDocument } from "../generated/operations.js";
import { formatCount, plural } from "../ui/format.js";
import { Icon } from "../ui/icon.js";

const MAX_NAMED = 5;

/** A consumer that gives up on everything is never behind, so it is pointed out here. */
export function DeadLetterNotice(): ReactNode {
  const { data } = usePolled(DeadLetterCountsDocument, {}, 5000);
  const failing = (data?.consumers ?? [])
    .filter(({ deadLetterCount }) => deadLetterCount > 0)
    .sort((one, other) => other.deadLetterCount - one.deadLetterCount);
  if (failing.length === 0) return null;
  return (
    <p className="notice warn spread">
      <Icon name="alert" />
      <strong>Dead letters in</strong>
      {failing.slice(0, MAX_NAMED).map(({ name, deadLetterCount }) => (
        <a key={name} className="name" href={hrefOf("consumers", { name })}>
          <bdi>{name}</bdi> ({formatCount(deadLetterCount)})
        </a>
      ))}
      {failing.length > MAX_NAMED && <span>and {plural(failing.length - MAX_NAMED, "other")}</span>}
    </p>
  );
}
