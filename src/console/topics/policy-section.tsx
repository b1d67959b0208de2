import { type ReactNode, useState } from "react";
import { checkGrant } from "../../model/grants.js";
import { useRefusal } from "../api/grants.js";
import { DeletePolicyDocument, type PolicyStateFragment } from "../generated/operations.js";
import { ActionButton } from "../ui/action-button.js";
import { Dialog } from "../ui/dialog.js";
import { Facts } from "../ui/layout.js";
import { NameLink } from "../ui/name-link.js";
import { Name } from "../ui/text.js";
import { PolicyDialog } from "./policy-dialog.js";
import { describe, SETTING_NAMES, SETTINGS, sourceOf } from "./policy-settings.js";

interface Props {
  pattern: string;
  state: PolicyStateFragment;
}

/** The settings in force for a topic or a pattern, and where each comes from. */
export function PolicySection({ pattern, state }: Props): ReactNode {
  const [dialog, setDialog] = useState<"edit" | "remove">();
  const dismiss = (): void => setDialog(undefined);
  const refusal = useRefusal((caller) => checkGrant(caller, "admin", "change policies"));
  const { policy, policySources } = state;
  return (
    <>
      <h3>
        Policy
        <span className="buttons">
          {policySources.some((source) => source.pattern === pattern) && (
            <ActionButton
              className="small"
              label="Remove the policy"
              refusal={refusal}
              onClick={() => setDialog("remove")}
            >
              Remove…
            </ActionButton>
          )}
          <ActionButton className="small" label="Edit the policy" refusal={refusal} onClick={() => setDialog("edit")}>
            Edit…
          </ActionButton>
        </span>
      </h3>
      <Facts
        facts={SETTING_NAMES.map((name) => [
          SETTINGS[name].label,
          <span key={name} className="setting">
            {describe(policy, name)} <Source source={sourceOf(policySources, name)} pattern={pattern} />
          </span>,
        ])}
      />
      {dialog === "edit" && <PolicyDialog pattern={pattern} state={state} onClose={dismiss} />}
      {dialog === "remove" && <RemoveDialog pattern={pattern} state={state} onClose={dismiss} />}
    </>
  );
}

function Source({ source, pattern }: { source: string | undefined; pattern: string }): ReactNode {
  if (source === pattern) return <span className="badge info">set here</span>;
  if (source === undefined) return <span className="muted small">default</span>;
  return (
    <span className="muted small">
      from <NameLink view="topics" name={source} />
    </span>
  );
}

function RemoveDialog({ pattern, state: { policy, inherited }, onClose }: Props & { onClose(): void }): ReactNode {
  const changed = SETTING_NAMES.filter((name) => policy[name] !== inherited[name]);
  return (
    <Dialog
      title="Remove this policy?"
      verb="Remove the policy"
      isDangerous
      onClose={onClose}
      action={async (mutate) => {
        const { deletePolicy } = await mutate(DeletePolicyDocument, { pattern });
        return deletePolicy ? `Removed the policy for ${pattern}.` : `There was no policy for ${pattern}.`;
      }}
    >
      <p>
        Every topic that takes a setting from <Name>{pattern}</Name> will go by wider policies, or the defaults. If
        those keep less, messages are removed.
      </p>
      {changed.length > 0 && (
        <Facts
          facts={changed.map((name) => [
            SETTINGS[name].label,
            `${describe(policy, name)} → ${describe(inherited, name)}`,
          ])}
        />
      )}
    </Dialog>
  );
}
