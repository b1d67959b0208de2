import { type ReactNode, type Ref, useEffect, useImperativeHandle, useMemo, useState } from "react";
import { useChanges, useMatches } from "../api/change-notifier.js";
import { useIsDisconnected, useSession } from "../api/session.js";
import { PayloadLine } from "../messages/payload.js";
import { formatClock, formatShortTime, formatSpan, formatToSecond, GAP_CAUSES } from "../ui/format.js";
import { Icon } from "../ui/icon.js";
import { Failed, Loading } from "../ui/states.js";
import { Text } from "../ui/text.js";
import { VirtualList } from "../ui/virtual-list.js";
import { NoMessages } from "./no-messages.js";
import type { MessageRow, Note } from "./tail-buffer.js";
import { TailFeed, type TailQuery, type TailState } from "./tail-feed.js";

/** More is read when an end of the list is this few rows from view. */
const READ_AHEAD_ROWS = 20;
/** Here a row has two lines, as in lists.css. */
const PHONE = matchMedia("(width < 560px)");

interface Props {
  /** Only its first value counts: give the list a key. */
  query: TailQuery;
  filterText: string;
  selectedId: string | undefined;
  ref: Ref<{ resume(): void }>;
  onSelect(row: MessageRow): void;
}

export function MessageList({ query, filterText, selectedId, ref, onSelect }: Props): ReactNode {
  const session = useSession();
  const isDisconnected = useIsDisconnected();
  const [{ feed, since, firstId }] = useState(() => ({
    feed: new TailFeed(session, query),
    since: query.since,
    firstId: selectedId,
  }));
  const rowHeight = useMatches(PHONE) ? 48 : 30;
  /** The arrow keys also stop at rows that are no message. */
  const [noteKey, setNoteKey] = useState<string>();
  useEffect(() => feed.start(firstId), [feed, firstId]);
  useEffect(() => {
    if (selectedId !== undefined) feed.reveal(selectedId);
  }, [feed, selectedId]);
  useImperativeHandle(ref, () => feed, [feed]);
  const version = useChanges(feed.changes);
  const { status, problem, hasOlder, hasNewer } = feed.state;
  // biome-ignore lint/correctness/useExhaustiveDependencies: `version` stands for what is in `feed`.
  const rows = useMemo(
    (): ListRow[] => [...feed.rows(), { kind: "end", key: "end", text: endText(feed.state, since) }],
    [feed, since, version],
  );

  const isEmpty = rows.length === 1;
  useEffect(() => {
    // A filter can pass over many pages before it finds anything.
    if (isEmpty) feed.readOlder();
    if (isEmpty) feed.readNewer();
  });

  if (status === "opening") return problem ? <Failed problem={problem} /> : <Loading />;
  const isLive = status === "live";
  const toggle = (): void => (isLive ? feed.pause() : feed.resume());
  const [tone, label] = isLive
    ? isDisconnected
      ? ["bad", "Reconnecting"]
      : ["good", "Live"]
    : status === "ended"
      ? ["", "Ended"]
      : ["warn", "Paused"];
  return (
    <>
      <header>
        <button type="button" className="toggle" onClick={toggle}>
          <Icon name={isLive ? "pause" : "play"} /> {isLive ? "Pause" : "Resume"}
        </button>
        <span className={`status ${tone}`} role="status">
          {label}
        </span>
        <span className="muted small wide-only push">
          {isLive
            ? "Newest first. Scrolling or choosing a message pauses."
            : hasNewer
              ? "Scroll up for newer messages."
              : "New messages wait on the broker."}
        </span>
      </header>
      {problem && (
        <p className="notice bad" role="alert">
          <Text>{problem.message}</Text>
        </p>
      )}
      {isEmpty ? (
        <NoMessages query={query} filterText={filterText} isSearching={hasOlder || hasNewer} isLive={isLive} />
      ) : (
        <>
          <div className="list-head message-row" aria-hidden="true">
            <span>Time</span>
            <span>Topic</span>
            <span className="key">Key</span>
            <span className="payload">Payload</span>
          </div>
          <VirtualList
            key={rowHeight}
            role="listbox"
            label="Messages"
            rows={rows}
            rowHeight={rowHeight}
            isAnchored={!isLive}
            startsAtEnd={hasNewer && selectedId === undefined}
            selectedKey={noteKey ?? selectedId}
            renderRow={tailRow}
            onLeaveTop={() => feed.pause()}
            onSelect={(row) => {
              feed.pause();
              setNoteKey(row.kind === "message" ? undefined : row.key);
              if (row.kind === "message") onSelect(row);
            }}
            onKeyDown={(event) => {
              if (event.key !== " ") return;
              event.preventDefault();
              toggle();
            }}
            onShow={(first, last) => {
              if (last >= rows.length - READ_AHEAD_ROWS) feed.readOlder();
              if (first <= READ_AHEAD_ROWS) feed.readNewer();
            }}
          />
        </>
      )}
    </>
  );
}

function endText({ hasOlder }: TailState, since: string | undefined): string {
  if (hasOlder) return "Looking for earlier messages…";
  return since === undefined ? "Nothing earlier is kept." : `The start time, ${formatToSecond(since)}.`;
}

type ListRow = MessageRow | Note | { kind: "end"; key: string; text: string };

function tailRow(row: ListRow): ReactNode {
  switch (row.kind) {
    case "message": {
      const { createdAt, topic, key, payloadText, contentType } = row.message;
      return (
        <div className="message-row">
          <time className="muted">{formatShortTime(createdAt)}</time>
          <Text className="topic">{topic}</Text>
          <Text className="key">{key}</Text>
          <span className="payload">
            <PayloadLine payloadText={payloadText} contentType={contentType} />
          </span>
        </div>
      );
    }
    case "gap": {
      const { reason, afterId, throughId } = row.gap;
      return note(
        "bad",
        `Gap: messages may have been ${GAP_CAUSES[reason]}, after ${afterId} and through ${throughId}.`,
      );
    }
    case "outage": {
      const { lostAt, backAt } = row;
      if (backAt === undefined) return note("warn", `Disconnected at ${formatClock(lostAt)}. Reconnecting…`);
      return note(
        "info",
        `Reconnected at ${formatClock(backAt)} after ${formatSpan(Math.max(1000, backAt - lostAt))}, and went on from here.`,
      );
    }
    case "closed":
      return note("info", "Closed: no more messages can come.");
    case "end":
      return note("end", row.text);
  }
}

function note(tone: string, text: string): ReactNode {
  return (
    <div className={`note-row ${tone}`} title={text}>
      {text}
    </div>
  );
}
