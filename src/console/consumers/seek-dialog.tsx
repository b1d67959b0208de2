import { type ReactNode, useState } from "react";
import { BrokerError, badInput } from "../../model/errors.js";
import { parsePosition, unknownIdMessage } from "../../model/position.js";
import { inField } from "../api/problem.js";
import { useSession } from "../api/session.js";
import { ask } from "../api/use-action.js";
import { usePolled } from "../api/use-polled.js";
import {
  HasPositionDocument,
  HeadDocument,
  SeekDocument,
  SeekPreviewDocument,
  type SeekPreviewQuery,
} from "../generated/operations.js";
import { Dialog } from "../ui/dialog.js";
import { bindFields, Field } from "../ui/form.js";
import { formatToSecond, plural } from "../ui/format.js";
import { readMoment } from "../ui/moment.js";
import { Name } from "../ui/text.js";

type Preview = SeekPreviewQuery["seekPreview"];
interface Position {
  since?: string;
  lastMessageId?: string;
}

const TARGETS = {
  time: "A time",
  id: "After a message",
  oldest: "The oldest message kept",
  now: "Now, skipping the backlog",
};

/** In two steps: the first fixes the position and shows what would happen, and the second moves to that position. */
export function SeekDialog({ name, onClose }: { name: string; onClose(): void }): ReactNode {
  const session = useSession();
  const [fields, setFields] = useState({ target: "time", time: "", id: "" });
  const { target, time, id } = fields;
  const [previewed, setPreviewed] = useState<{ fields: object; position: Position; preview: Preview }>();
  const chosen = previewed?.fields === fields ? previewed : undefined;
  // Its workers go on meanwhile.
  const latest = usePolled(SeekPreviewDocument, chosen && { name, ...chosen.position }).data?.seekPreview;

  async function readPosition(): Promise<Position> {
    if (target === "time") return { since: inField("time", () => readPastMoment(time)) };
    if (target === "oldest") return { lastMessageId: "0" };
    // The broker's own head, since this computer's clock may differ.
    if (target === "now") return { lastMessageId: (await ask(session, HeadDocument, {})).head };
    inField("id", () => parsePosition(id, "The text"));
    const position = { lastMessageId: id.trim() };
    if ((await ask(session, HasPositionDocument, position)).hasPosition) return position;
    throw new BrokerError("BAD_USER_INPUT", unknownIdMessage(id.trim()), { details: { field: "id" } });
  }

  const bind = bindFields(fields, (changed) => setFields({ ...fields, ...changed }));
  return (
    <Dialog
      title="Move this consumer"
      verb={chosen ? "Seek" : "Preview"}
      isDangerous={chosen !== undefined}
      onClose={onClose}
      action={async (mutate) => {
        const position = chosen?.position ?? (await readPosition());
        const { seekPreview: preview } = await ask(session, SeekPreviewDocument, { name, ...position });
        if (chosen === undefined) return void setPreviewed({ fields, position, preview });
        await mutate(SeekDocument, { name, ...position });
        return `Moved ${name} ${directionOf(preview)}. ${effectOf(preview)}`;
      }}
    >
      <p>
        Going back delivers messages again, and going forward skips them. Either way, the leases and retries of{" "}
        <Name>{name}</Name> are void, and dead letters after the new position are forgotten.
      </p>
      <Field {...bind("target")} label="Move to" options={TARGETS} />
      {target === "time" && <Field {...bind("time")} label="Time" hint="Such as 15m ago, 09:30 or 2030-01-31 09:30." />}
      {target === "id" && <Field {...bind("id")} label="Message id" />}
      {chosen && <PreviewNotice position={chosen.position} preview={latest ?? chosen.preview} />}
    </Dialog>
  );
}

function PreviewNotice({
  position: { since, lastMessageId },
  preview,
}: {
  position: Position;
  preview: Preview;
}): ReactNode {
  const afterId = lastMessageId === "0" ? "the oldest message kept" : `just after ${lastMessageId}`;
  return (
    <p className={`notice ${preview.skipped > 0 || !preview.isExact ? "warn" : "info"}`} role="status">
      This moves it <strong>{directionOf(preview)}</strong>, to {since ? formatToSecond(since) : afterId}.{" "}
      <strong>{effectOf(preview)}</strong>
    </p>
  );
}

function directionOf({ isBackward }: Preview): string {
  return isBackward ? "back" : "forward";
}

function effectOf({ skipped, repeated, isExact }: Preview): string {
  const counted = (count: number): string => `${isExact ? "" : "at least "}${plural(count, "message")}`;
  const effects = [skipped > 0 && `skips ${counted(skipped)}`, repeated > 0 && `repeats ${counted(repeated)}`].filter(
    Boolean,
  );
  if (effects.length > 0) return `It ${effects.join(", and ")}.`;
  return isExact ? "It skips and repeats nothing." : "How many it skips or repeats could not be counted.";
}

/** "23:50", typed just after midnight, is tonight, and would skip the whole backlog. */
function readPastMoment(typed: string): string {
  const instant = readMoment(typed);
  if (Date.parse(instant) <= Date.now()) return instant;
  throw badInput(`${formatToSecond(instant)} is still to come. Write an earlier time, with its date.`);
}
