import { type ReactNode, useState } from "react";
import { usePolled } from "../api/use-polled.js";
import { hrefOf } from "../app/route.js";
import {
  DeleteScheduleDocument,
  type ScheduleDetailFragment,
  ScheduleDocument,
  type ScheduleSummaryFragment,
} from "../generated/operations.js";
import { Headers } from "../messages/message-detail.js";
import { Payload } from "../messages/payload.js";
import { ActionButton } from "../ui/action-button.js";
import { Dialog } from "../ui/dialog.js";
import { formatCount, formatToSecond } from "../ui/format.js";
import { Ago, Due, Facts, Tile } from "../ui/layout.js";
import { NameLink } from "../ui/name-link.js";
import { Empty, Loaded } from "../ui/states.js";
import { Name, Text } from "../ui/text.js";
import { describeTiming, nextTimes } from "./timing.js";

const TIMES_SHOWN = 5;

export function ScheduleDetail({ id, onDeleted }: { id: string; onDeleted(): void }): ReactNode {
  /** Kept here, so that the dialog stays if the schedule goes meanwhile. */
  const [doomed, setDoomed] = useState<ScheduleDetailFragment>();
  return (
    <>
      <Loaded from={usePolled(ScheduleDocument, { id })}>
        {({ schedule }) =>
          schedule === null ? (
            <Empty title="This schedule is gone">Its one message has been published, or it was deleted.</Empty>
          ) : (
            <>
              <ScheduleState schedule={schedule} onDelete={() => setDoomed(schedule)} />
              <ScheduledMessage message={schedule.message} />
            </>
          )
        }
      </Loaded>
      {doomed && (
        <Dialog
          title="Delete this schedule?"
          verb="Delete the schedule"
          isDangerous
          onClose={() => setDoomed(undefined)}
          action={async (mutate) => {
            const { deleteSchedule } = await mutate(DeleteScheduleDocument, { id });
            onDeleted();
            return deleteSchedule
              ? `Deleted the schedule ${doomed.name ?? id}.`
              : "It had already gone: its message was published, or someone else deleted it.";
          }}
        >
          <p>
            <Name>{doomed.name ?? id}</Name> will publish nothing more to <Name>{doomed.message.topic}</Name>. What it
            has published stays.
          </p>
        </Dialog>
      )}
    </>
  );
}

/** Whether its latest occurrence was refused. */
export function isFailing({ lastRefusal, lastPublishedAt }: ScheduleSummaryFragment): boolean {
  return lastRefusal !== null && lastRefusal.at >= (lastPublishedAt ?? "");
}

function ScheduleState({ schedule, onDelete }: { schedule: ScheduleDetailFragment; onDelete(): void }): ReactNode {
  const { id, name, user, nextAt, lastRefusal, lastPublishedAt, lastMessageId, message } = schedule;
  return (
    <>
      {lastRefusal && (
        <p className={`notice ${isFailing(schedule) ? "bad" : "warn"}`}>
          <strong>
            {isFailing(schedule) ? "Its latest" : "An earlier"} occurrence was refused, <Ago instant={lastRefusal.at} />
            .
          </strong>{" "}
          <Text>{lastRefusal.reason}</Text> <code>{lastRefusal.code}</code>
        </p>
      )}
      <dl className="tiles">
        <Tile label="Next">{nextAt === null ? "Ended" : <Due instant={nextAt} />}</Tile>
        <Tile label="Published">{formatCount(schedule.publishedCount)}</Tile>
        <Tile label="Refused">{formatCount(schedule.refusedCount)}</Tile>
      </dl>
      <div className="buttons">
        {lastMessageId !== null && (
          <ActionButton href={hrefOf("tail", { topics: message.topic, message: lastMessageId })}>
            Its last message
          </ActionButton>
        )}
        <ActionButton className="danger" onClick={onDelete}>
          Delete…
        </ActionButton>
      </div>
      <Facts
        facts={[
          ["Name", name],
          ["Id", <code key="id">{id}</code>],
          ["User", user],
          ["When", describeTiming(schedule)],
          ["Next times", nextAt && <NextTimes key="times" schedule={schedule} nextAt={nextAt} />],
          ["Last published", lastPublishedAt && formatToSecond(lastPublishedAt)],
          ["Made", formatToSecond(schedule.createdAt)],
        ]}
      />
    </>
  );
}

function NextTimes({ schedule, nextAt }: { schedule: ScheduleSummaryFragment; nextAt: string }): ReactNode {
  let times = [Date.parse(nextAt)];
  try {
    times = nextTimes(schedule, TIMES_SHOWN, nextAt);
  } catch {
    // This browser may not know a time zone that the broker knows.
  }
  return (
    <ol className="times">
      {times.map((time) => (
        <li key={time}>{formatToSecond(time)}</li>
      ))}
    </ol>
  );
}

function ScheduledMessage({ message }: { message: ScheduleDetailFragment["message"] }): ReactNode {
  const { topic, key, contentType } = message;
  return (
    <>
      <h3>Message</h3>
      <Facts
        facts={[
          ["Topic", <NameLink key="topic" view="topics" name={topic} />],
          ["Key", key === null ? null : <Name key="key">{key}</Name>],
          ["Owner", message.public ? "Nobody" : message.owner],
          ["Expires after", message.ttl],
          ["Idempotency key", message.idempotencyKey],
          ["Expected last id", message.expectedLastId],
          ["Closes the topic", message.close ? "Yes" : null],
          ["Type", contentType],
        ]}
      />
      <Headers headers={message.headers} />
      <Payload payloadText={message.payloadText} contentType={contentType} />
    </>
  );
}
