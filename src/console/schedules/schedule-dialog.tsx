import { type ReactNode, useState } from "react";
import { randomText } from "../../client/random.js";
import { checkName } from "../../model/schedules/schedule.js";
import { inField } from "../api/problem.js";
import { useSession } from "../api/session.js";
import { ask } from "../api/use-action.js";
import { PutScheduleDocument, ScheduleNamedDocument, type ScheduleSummaryFragment } from "../generated/operations.js";
import { NEW_DRAFT, useMessageFields } from "../publish/message-fields.js";
import { Dialog } from "../ui/dialog.js";
import { bindFields, Field, reveal } from "../ui/form.js";
import { formatToSecond } from "../ui/format.js";
import { Name, Text } from "../ui/text.js";
import { describeTiming, nextTimes, readTiming, type TimingFields, type TimingKind } from "./timing.js";

const KINDS: Record<TimingKind, string> = {
  after: "Once, after a while",
  at: "Once, at a time",
  every: "At an interval",
  cron: "By a cron pattern",
};
const TIMING_FIELDS: Record<TimingKind, { label: string; hint: string }> = {
  after: { label: "After", hint: "Such as 30s, 15m or 2d." },
  at: { label: "At", hint: "Such as 17:30 or 2030-01-31 09:30." },
  every: { label: "Every", hint: "Such as 30s, 15m or 2d." },
  cron: { label: "Pattern", hint: "Such as 0 3 * * MON-FRI." },
};

export function ScheduleDialog({ onMade, onClose }: { onMade(id: string): void; onClose(): void }): ReactNode {
  const session = useSession();
  const [form, setForm] = useState(() => ({
    name: "",
    kind: "after" as TimingKind,
    ...{ after: "", at: "", every: "", cron: "" },
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    message: NEW_DRAFT,
    idempotencyKey: randomText(),
  }));
  // The key lasts until an edit, so that sending again after a broken connection makes no second schedule.
  const edit = (changes: Partial<typeof form>): void => setForm({ ...form, ...changes, idempotencyKey: randomText() });
  const { fields, send } = useMessageFields(form.message, (message) => edit({ message }));
  const name = form.name.trim() || undefined;
  const [namesake, setNamesake] = useState<ScheduleSummaryFragment>();
  const replaced = namesake?.name === name ? namesake : undefined;

  const bind = bindFields<keyof TimingFields | "name">(form, (changed) => edit(changed as Partial<typeof form>));
  return (
    <Dialog
      title="New schedule"
      verb={replaced ? "Replace" : "Schedule"}
      isDangerous={replaced !== undefined}
      onClose={onClose}
      action={(mutate) =>
        send(async (message) => {
          const timing = readTiming(form);
          if (name !== undefined && replaced === undefined) {
            inField("name", () => checkName("name", name));
            const { schedule } = await ask(session, ScheduleNamedDocument, { name });
            if (schedule !== null) return void setNamesake(schedule);
          }
          const input = { name, message, ...timing, idempotencyKey: form.idempotencyKey };
          const { id, nextAt } = (await mutate(PutScheduleDocument, { input })).putSchedule;
          onMade(id);
          return `${replaced ? "Replaced" : "Made"} the schedule ${name ?? id}.${nextAt ? ` It is due at ${formatToSecond(nextAt)}.` : ""}`;
        })
      }
    >
      <div className="halves">
        <div className="form">{fields}</div>
        <div className="form">
          <Field {...bind("kind")} label="When" options={KINDS} />
          <Field {...bind(form.kind)} {...TIMING_FIELDS[form.kind]} />
          {form.kind === "cron" && <Field {...bind("timeZone")} label="Time zone" placeholder="UTC" />}
          <Field {...bind("name")} label="Name" placeholder="Optional" />
          <TimesPreview fields={form} />
        </div>
      </div>
      {replaced && (
        <p ref={reveal} className="notice warn" role="alert">
          <strong>You have a schedule of this name,</strong> for <Name>{replaced.message.topic}</Name> (
          <Text>{describeTiming(replaced)}</Text>). Replace it, or choose another name.
        </p>
      )}
    </Dialog>
  );
}

function TimesPreview({ fields }: { fields: TimingFields }): ReactNode {
  try {
    const times = nextTimes(readTiming(fields), 3).map(formatToSecond);
    return (
      <p className="notice info">
        Due at {times.join(", ")}
        {times.length > 1 && " and so on"}, in your time zone.
      </p>
    );
  } catch {
    // It may be half typed. A mistake is shown when the form is sent.
    return null;
  }
}
