import type { ReactNode } from "react";
import { payloadKindOf } from "../../model/content-type.js";
import { usePolled } from "../api/use-polled.js";
import { hrefOf } from "../app/route.js";
import { MessageDocument, type MessageFragment } from "../generated/operations.js";
import { CopyButton } from "./copy-button.js";
import { formatBytes, formatDateTime } from "./format.js";
import { JsonView } from "./json-view.js";
import { Facts } from "./layout.js";
import { Empty, Loaded } from "./states.js";

export function MessageDetail({ message }: { message: MessageFragment }): ReactNode {
  const { id, topic, key, owner, createdAt, expiresAt, contentType, payloadText } = message;
  const headers = Object.entries(message.headers as Record<string, string>);
  const kind = payloadText === "null" ? "json" : payloadKindOf(contentType);
  const text: string = kind === "json" ? payloadText : JSON.parse(payloadText);
  return (
    <div className="message-detail">
      <Facts
        facts={[
          [
            "Topic",
            <a key="topic" className="name" href={hrefOf("topics", { name: topic })}>
              {topic}
            </a>,
          ],
          ["Id", <code key="id">{id}</code>],
          [
            "Time",
            <time key="time" title={createdAt}>
              {formatDateTime(createdAt)}
            </time>,
          ],
          ["Key", key === null ? null : <code key="key">{key}</code>],
          ["Owner", owner],
          ["Expires", expiresAt && formatDateTime(expiresAt)],
          ["Type", contentType],
        ]}
      />
      {headers.length > 0 && (
        <>
          <h3>Headers</h3>
          <div className="headers">
            <Facts facts={headers} />
          </div>
        </>
      )}
      <h3>
        Payload <span className="muted">{kind === "bytes" ? "in base64" : formatBytes(new Blob([text]).size)}</span>
        <CopyButton text={text} what="payload" />
      </h3>
      {kind === "json" ? <JsonView key={id} text={text} /> : <pre className="code">{text}</pre>}
    </div>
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
