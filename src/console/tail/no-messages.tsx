import type { ReactNode } from "react";
import { coversPattern } from "../../model/grants.js";
import { useGrants } from "../api/grants.js";
import { formatToSecond } from "../ui/format.js";
import { Empty } from "../ui/states.js";
import { Name, Names, Text } from "../ui/text.js";
import type { TailQuery } from "./tail-feed.js";
import { reasonsForNothing } from "./tail-query.js";

interface Props {
  query: TailQuery;
  /** As it was typed. */
  filterText: string;
  isSearching: boolean;
  isLive: boolean;
}

/** Says what was searched, and why that may have found nothing. */
export function NoMessages({ query, filterText, isSearching, isLive }: Props): ReactNode {
  const { topics, filter, since } = query;
  const caller = { user: null, grants: useGrants() };
  const isOwnOnly = topics.some(
    (each) => !coversPattern(caller, "subscribe", each) && coversPattern(caller, "subscribeOwn", each),
  );
  const title = filter === undefined && since === undefined ? "No messages yet" : "No messages match";
  return (
    <Empty title={isSearching ? "Searching the log…" : title}>
      <p>
        Looked in {topics.includes(">") ? "all topics" : <Names names={topics} />}
        {filter && (
          <>
            {" "}
            for <Name>{filterText}</Name>
          </>
        )}
        {since && `, from ${formatToSecond(since)}`}.{" "}
        {isOwnOnly && "This token reads only its user's own and public messages. "}
        {isLive ? "Those that match will show here as they are published." : "Resume to see new ones."}
      </p>
      {reasonsForNothing(query, Date.now()).map((reason) => (
        <p key={reason} className="notice info">
          <Text>{reason}</Text>
        </p>
      ))}
    </Empty>
  );
}
