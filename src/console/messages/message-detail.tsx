import type { ReactNode } from "react";
import { usePolled } from "../api/use-polled.js";
import { MessageDocument, type MessageFragment } from "../generated/operations.js";
import { formatDateTime } from "../ui/format.js";
import { Facts } from "../ui/layout.js";
import { NameLink } from "../ui/name-link.js";
import { Empty, Loaded } from "../ui/states.js";
import { Name } from "../ui/text.js";
import { MessageJobs } from "./message-jobs.js";
import { Payload } from "./payload.js";

export function MessageDetail({ message }: { message: MessageFragment }): ReactNode {
  const { id, topic, key, owner, createdAt, expiresAt, contentType, payloadText } = message;
  return (
    <div className="message-detail">
      <Facts
        facts={[
          ["Topic", <NameLink key="topic" view="topics" name={topic} />],
          ["Id", <code key="id">{id}</code>],
          [
            "Time",
            <time key="time" title={createdAt}>
              {formatDateTime(createdAt)}
            </time>,
          ],
          ["Key", key === null ? null : <Name key="key">{key}</Name>],
          ["Owner", owner],
          ["Expires", expiresAt && formatDateTime(expiresAt)],
          ["Type", contentType],
        ]}
      />
      <Headers headers={message.headers} />
      <Payload key={id} payloadText={payloadText} contentType={contentType} />
      <MessageJobs key={`jobs of ${id}`} id={id} />
    </div>
  );
}

export function Headers({ headers }: { headers: unknown }): ReactNode {
  const entries = Object.entries(headers as Record<string, string>);
  if (entries.length === 0) return null;
  return (
    <>
      <h3>Headers</h3>
      <div className="headers">
        <Facts facts={entries} />
      </div>
    </>
  );
}

/** For a message of which only the id is at hand. */
export function FetchedMessage({ id }: { id: string }): ReactNode {
  return (
    <Loaded from={usePolled(MessageDocument, { id }, 0)}>
      {({ message }) =>
        message === null ? (
          <Empty title="This message is gone">It was deleted, or has expired.</Empty>
        ) : (
          <MessageDetail message={message} />
        )
      }
    </Loaded>
  );
}
