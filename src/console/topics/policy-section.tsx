import { type ReactNode, useState } from "react";
import { hrefOf } from "../app/route.js";
import { DeletePolicyDocument, type PolicyFragment, PutPolicyDocument } from "../generated/operations.js";
import { Dialog } from "../ui/dialog.js";
import { Field } from "../ui/form.js";
import { Facts } from "../ui/layout.js";
import { changesBetween, SETTING_NAMES, SETTINGS, textsOf } from "./policy-settings.js";

interface Props {
  pattern: string;
  /** What is in force for `pattern`, which may come from a wider one. */
  policy: PolicyFragment;
}

export function PolicySection({ pattern, policy }: Props): ReactNode {
  const [dialog, setDialog] = useState<"edit" | "remove">();
  const dismiss = (): void => setDialog(undefined);
  const texts = textsOf(policy);
  const isOwn = policy.pattern === pattern;
  return (
    <>
      <h3>
        Policy
        {!isOwn && (
          <span className="muted">
            from{" "}
            <a className="name" href={hrefOf("topics", { name: policy.pattern })}>
              {policy.pattern === ">" ? "the defaults" : policy.pattern}
            </a>
          </span>
        )}
        <span className="buttons">
          {isOwn && (
            <button type="button" className="small" aria-label="Remove the policy" onClick={() => setDialog("remove")}>
              Remove…
            </button>
          )}
          <button type="button" className="small" aria-label="Edit the policy" onClick={() => setDialog("edit")}>
            Edit…
          </button>
        </span>
      </h3>
      <Facts
        facts={SETTING_NAMES.map((name) => {
          const { label, options, none } = SETTINGS[name];
          return [label, options?.[texts[name]] ?? (texts[name] || none)];
        })}
      />
      {dialog === "edit" && <PolicyDialog pattern={pattern} policy={policy} onClose={dismiss} />}
      {dialog === "remove" && (
        <Dialog
          title="Remove this policy?"
          verb="Remove the policy"
          isDangerous
          onClose={dismiss}
          action={async (mutate) => {
            const { deletePolicy } = await mutate(DeletePolicyDocument, { pattern });
            return deletePolicy ? `Removed the policy for ${pattern}.` : `There was no policy for ${pattern}.`;
          }}
        >
          <p>
            <code>{pattern}</code> will go by wider policies, or the defaults. If those keep less, messages are removed.
          </p>
        </Dialog>
      )}
    </>
  );
}

function PolicyDialog({ pattern, policy, onClose }: Props & { onClose(): void }): ReactNode {
  const [before] = useState(() => textsOf(policy));
  const [texts, setTexts] = useState(before);
  return (
    <Dialog
      title="Edit the policy"
      verb="Save"
      onClose={onClose}
      action={async (mutate) => {
        const changes = changesBetween(before, texts);
        if (Object.keys(changes).length === 0) return "Nothing was changed.";
        await mutate(PutPolicyDocument, { input: { pattern, ...changes } });
        return `Saved the policy for ${pattern}.`;
      }}
    >
      <p>
        What you change is set for <code>{pattern}</code>, and the rest stays as it is. Keeping less removes messages
        that are already stored.
      </p>
      <div className="field-grid">
        {SETTING_NAMES.map((name) => (
          <Field
            key={name}
            name={name}
            label={SETTINGS[name].label}
            placeholder={SETTINGS[name].none}
            options={SETTINGS[name].options}
            value={texts[name]}
            onChange={(text) => setTexts({ ...texts, [name]: text })}
          />
        ))}
      </div>
    </Dialog>
  );
}
