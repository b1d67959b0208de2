import type { ReactNode } from "react";
import { formatClock, formatShortTime, formatSpan, GAP_CAUSES } from "../ui/format.js";
import type { MessageRow, Note } from "./tail-buffer.js";

export type ListRow = MessageRow | Note | { kind: "end"; key: string; text: string };

const PREVIEW_CHARACTERS = 300;

export function tailRow(row: ListRow): ReactNode {
  switch (row.kind) {
    case "message": {
      const { createdAt, topic, key, payloadText } = row.message;
      return (
        <div className="message-row">
          <time className="muted">{formatShortTime(createdAt)}</time>
          <bdi className="topic">{topic}</bdi>
          <bdi className="key">{key}</bdi>
          <span className="payload">{payloadText.slice(0, PREVIEW_CHARACTERS)}</span>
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
