import { type ReactNode, useState } from "react";
import { usePolled } from "../api/use-polled.js";
import { hrefOf } from "../app/route.js";
import { CloseTopicDocument, DeleteTopicDocument, PolicyDocument, TopicDocument } from "../generated/operations.js";
import { Dialog } from "../ui/dialog.js";
import { formatBytes, formatCount, formatDateTime, plural } from "../ui/format.js";
import { Facts, Tile } from "../ui/layout.js";
import { Empty, Loaded } from "../ui/states.js";
import { PolicySection } from "./policy-section.js";

export function TopicDetail({ name, onChange }: { name: string; onChange(): void }): ReactNode {
  const query = usePolled(TopicDocument, { name });
  const [dialog, setDialog] = useState<"close" | "delete">();
  const dismiss = (): void => setDialog(undefined);
  return (
    <div className="body">
      <Loaded from={query}>
        {({ topic, policy, listeners }) => (
          <>
            {topic === null ? (
              <Empty title="There is no such topic">It has had no message, or was deleted.</Empty>
            ) : (
              <>
                <dl className="tiles">
                  <Tile label="Messages">{formatCount(topic.messageCount)}</Tile>
                  <Tile label="Size">{formatBytes(topic.bytes)}</Tile>
                  <Tile label="Listeners">{formatCount(listeners)}</Tile>
                </dl>
                <div className="buttons">
                  <a className="button primary" href={hrefOf("tail", { topics: name })}>
                    Tail
                  </a>
                  {topic.closedAt === null && (
                    <>
                      <a className="button" href={hrefOf("tail", { topics: name, publish: name })}>
                        Publish
                      </a>
                      <button type="button" onClick={() => setDialog("close")}>
                        Close…
                      </button>
                    </>
                  )}
                  <button type="button" className="danger" onClick={() => setDialog("delete")}>
                    Delete…
                  </button>
                </div>
                <Facts
                  facts={[
                    ["State", topic.closedAt === null ? "Open" : `Closed at ${formatDateTime(topic.closedAt)}`],
                    ["Oldest id", topic.firstMessageId && <code>{topic.firstMessageId}</code>],
                    ["Last id", topic.lastMessageId && <code>{topic.lastMessageId}</code>],
                  ]}
                />
              </>
            )}
            <PolicySection pattern={name} policy={policy} />
          </>
        )}
      </Loaded>
      {dialog === "close" && (
        <Dialog
          title="Close this topic?"
          verb="Close the topic"
          isDangerous
          onClose={dismiss}
          action={async (mutate) => {
            await mutate(CloseTopicDocument, { name });
            onChange();
            return `Closed ${name}.`;
          }}
        >
          <p>
            <code>{name}</code> will take no more messages, and cannot be opened again. What it holds can still be read.
          </p>
        </Dialog>
      )}
      {dialog === "delete" && (
        <Dialog
          title="Delete this topic?"
          verb="Delete the topic"
          isDangerous
          onClose={dismiss}
          action={async (mutate) => {
            await mutate(DeleteTopicDocument, { name });
            onChange();
            return `Deleted ${name}.`;
          }}
        >
          <p>
            <code>{name}</code> and its {plural(query.data?.topic?.messageCount ?? 0, "message")} will be gone for good.
            Readers that had not read them are told of a gap.
          </p>
        </Dialog>
      )}
    </div>
  );
}

export function PatternDetail({ pattern }: { pattern: string }): ReactNode {
  return (
    <div className="body">
      <div className="buttons">
        <a className="button primary" href={hrefOf("tail", { topics: pattern })}>
          Tail these topics
        </a>
      </div>
      <Loaded from={usePolled(PolicyDocument, { pattern }, 5000)}>
        {({ policy }) => <PolicySection pattern={pattern} policy={policy} />}
      </Loaded>
    </div>
  );
}
