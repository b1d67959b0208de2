import { type ReactNode, useState } from "react";
import { revocationId } from "../../model/claims/revocations.js";
import { inField } from "../api/problem.js";
import { useSession } from "../api/session.js";
import { RevokeDocument } from "../generated/operations.js";
import { Dialog } from "../ui/dialog.js";
import { bindFields, Field } from "../ui/form.js";
import { readPositiveDuration, readSetting } from "../ui/settings.js";
import { Name } from "../ui/text.js";

const KINDS = { user: "All of a user's tokens", tokenId: "One token" };
const KEEP_FOR = { label: "Keep for", none: "Until it is lifted", read: readPositiveDuration };

/** With an empty `user`, it asks whose tokens, or which one. */
export function RevokeDialog({ user, onClose }: { user: string; onClose(): void }): ReactNode {
  const [fields, setFields] = useState({ kind: "user", target: "", keepFor: "" });
  const isOfUser = fields.kind === "user";
  const target = user || fields.target.trim();
  const isOwn = useSession().identity.user === target && isOfUser;

  const bind = bindFields(fields, (changed) => setFields({ ...fields, ...changed }));
  return (
    <Dialog
      title={user === "" ? "Revoke tokens" : "Revoke this user's tokens?"}
      verb="Revoke"
      isDangerous
      onClose={onClose}
      action={async (mutate) => {
        const which = { [fields.kind]: target };
        if (user === "") inField("target", () => revocationId(which));
        const keepFor = inField("keepFor", () => readSetting(KEEP_FOR, fields.keepFor.trim() || "none")) as
          | string
          | null;
        await mutate(RevokeDocument, { ...which, keepFor });
        return `Revoked the ${isOfUser ? "tokens of" : "token"} ${target}.`;
      }}
    >
      {user === "" && (
        <div className="field-grid wide">
          <Field {...bind("kind")} label="What to revoke" options={KINDS} />
          <Field
            {...bind("target")}
            label={isOfUser ? "User" : "Token id"}
            hint={`As in the token's ${isOfUser ? "sub" : "jti"}.`}
          />
        </div>
      )}
      {isOfUser ? (
        <p>
          Every broker will refuse all tokens issued until now to {user === "" ? "this user" : <Name>{user}</Name>}, and
          close all their connections. Schedules that those tokens made end when next due. A token that is issued later
          works.
        </p>
      ) : (
        <p>Every broker will refuse this token, and close its connections. Schedules that it made end when next due.</p>
      )}
      <Field
        {...bind("keepFor")}
        label={KEEP_FOR.label}
        placeholder={KEEP_FOR.none}
        hint="At least as long as a token lasts, such as 24h."
      />
      {isOwn && (
        <p className="notice warn" role="status">
          <strong>This is your own user.</strong> You will need a new token to sign in again.
        </p>
      )}
    </Dialog>
  );
}
