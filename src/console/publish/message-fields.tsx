import { type ReactNode, useMemo, useRef } from "react";
import type { TypeSet } from "../../model/event-types/definitions.js";
import { hasWildcard } from "../../model/topics/topics.js";
import { usePublishRefusal } from "../api/grants.js";
import { atField } from "../api/problem.js";
import { examplePayload, exampleTopic } from "../event-types/example.js";
import { TypeSource } from "../event-types/type-section.js";
import { useTypes } from "../event-types/use-types.js";
import type { PublishInput } from "../generated/operations.js";
import { ActionButton } from "../ui/action-button.js";
import { bindFields, Field } from "../ui/form.js";
import { fieldOfRefusal, type PointAt, type PublishFields, toPublishInput } from "./publish-fields.js";

/** Until its payload is edited, that is an example which follows the topic. */
export type MessageDraft = Omit<PublishFields, "payload"> & { payload?: string };

export const NEW_DRAFT: MessageDraft = { topic: "", key: "", contentType: "application/json", headers: "" };

const CONTENT_TYPES = { "application/json": "JSON", "text/plain": "Text" };
const UNTYPED_EXAMPLE = { total: 42 };

interface MessageFields {
  fields: ReactNode;
  /** Why the token may not publish to the topic. */
  refusal: string | undefined;
  /** Reads the message and gives it to `mutate`. A mistake or a refusal is thrown for its field. */
  send<Result>(mutate: (input: PublishInput) => Promise<Result>): Promise<Result>;
}

/** The part of a form in which a message is written. */
export function useMessageFields(draft: MessageDraft, onChange: (draft: MessageDraft) => void): MessageFields {
  const topic = draft.topic.trim();
  const types = useTypes();
  const event = hasWildcard(topic) ? undefined : types.typeOf(topic);
  const example = useMemo(
    () => JSON.stringify(event ? examplePayload(event, topic) : UNTYPED_EXAMPLE, null, 2),
    [event, topic],
  );
  const texts: PublishFields = { ...draft, payload: draft.payload ?? example };
  const refusal = usePublishRefusal(topic);
  const payloadField = useRef<HTMLTextAreaElement>(null);
  const pointAt: PointAt = (offset, length) => payloadField.current?.setSelectionRange(offset, offset + length);

  function startFrom(typeName: string): void {
    const chosen = types.events.find(({ type }) => type.name === typeName);
    onChange({ ...NEW_DRAFT, headers: draft.headers, topic: chosen ? exampleTopic(chosen) : "" });
  }

  const bind = bindFields(texts, (changed) => onChange({ ...draft, ...changed }));
  const fields = (
    <>
      <Field {...bind("topic")} label="Topic" placeholder="orders.created" hint={refusal} autoFocus />
      {types.events.length > 0 && (
        <Field
          name="type"
          label="Start from a type"
          options={typeOptions(types)}
          value={event?.type.name ?? ""}
          onChange={startFrom}
        />
      )}
      <div className="field-grid">
        <Field {...bind("key")} label="Key" placeholder={event?.key ? `From ${event.key.jsonName}` : "Optional"} />
        <Field {...bind("contentType")} label="Type" options={CONTENT_TYPES} />
      </div>
      <Field {...bind("payload")} ref={payloadField} label="Payload" rows={8} />
      {event && (
        <details>
          <summary>It must fit {event.type.name}</summary>
          <div className="form">
            <TypeSource types={types} event={event} />
            <ActionButton
              isDisabled={texts.payload === example}
              onClick={() => onChange({ ...draft, payload: undefined })}
            >
              Replace the payload with an example
            </ActionButton>
          </div>
        </details>
      )}
      <Field {...bind("headers")} label="Headers" rows={2} placeholder="name: value" />
    </>
  );
  return {
    fields,
    refusal,
    send: (mutate) =>
      mutate(toPublishInput(texts, pointAt)).catch(
        atField((problem) => fieldOfRefusal(problem, texts.payload, pointAt)),
      ),
  };
}

function typeOptions({ events }: TypeSet): Record<string, string> {
  return {
    "": "None",
    ...Object.fromEntries(events.map(({ type, template }) => [type.name, `${type.name}, on ${template}`])),
  };
}
