import type { Command } from "commander";
import type { Revocation, RevocationTarget } from "../../client/index.js";
import { BrokerError, badInput, quote } from "../../model/errors.js";
import { callBroker, listFromBroker } from "../connect.js";
import { action, type ClientFlags, clientCommand, subcommand } from "../options/client-command.js";
import { keepingTime, parsedFlag } from "../options/flags.js";
import { printResult } from "../output/output.js";
import type { Columns } from "../output/table.js";

type TargetFlags = ClientFlags & { tokenId?: string };

const COLUMNS: Columns<Revocation> = {
  USER: (revocation) => revocation.user,
  "TOKEN ID": (revocation) => revocation.tokenId,
  REVOKED: (revocation) => revocation.revokedAt,
  BY: (revocation) => revocation.revokedBy,
  EXPIRES: (revocation) => revocation.expiresAt ?? "never",
};

export function revokeCommand(): Command {
  return clientCommand(
    "revoke",
    "refuse a user's tokens issued until now, or one token, and close their connections",
    "tailwater revoke ann --keep-for 24h",
    "tailwater revoke --token-id 0b6c7e52-3f0a-4c1e-9d57-6a1f4f8e2b90",
  )
    .argument("[user]", "the user, as in a token's sub")
    .option("--token-id <id>", "one token's jti, in place of a user")
    .addOption(
      parsedFlag(
        "--keep-for <duration>",
        "forget it after this long, once the tokens have expired",
        keepingTime("keepFor"),
      ),
    )
    .action(action(revoke));
}

export function revocationsCommand(): Command {
  const revocations = clientCommand("revocations", "list and lift revocations", "tailwater revocations lift ann");
  subcommand(revocations, "list", "list revocations (the default)", "tailwater revocations list --json").action(
    action(list),
  );
  subcommand(revocations, "lift [user]", "accept the revoked tokens again", "tailwater revocations lift ann")
    .option("--token-id <id>", "one token's jti, in place of a user")
    .action(action(lift));
  return revocations;
}

async function revoke(flags: TargetFlags & { keepFor?: number }, user?: string): Promise<void> {
  const target = toTarget(flags, user);
  await callBroker(flags, (client, call) => client.revoke(target, { ...call, keepFor: flags.keepFor }));
  await printResult(flags, { revoked: target }, `Revoked ${describe(target)}.`);
}

function list(flags: ClientFlags): Promise<void> {
  return listFromBroker(flags, (client, page) => client.revocations(page), {
    cursorOf: ({ id }) => id,
    columns: COLUMNS,
    whenEmpty: "Nothing is revoked.",
  });
}

async function lift(flags: TargetFlags, user?: string): Promise<void> {
  const target = toTarget(flags, user);
  if (!(await callBroker(flags, (client, call) => client.liftRevocation(target, call)))) {
    const message = `There is no revocation of ${describe(target)}. List them with "tailwater revocations".`;
    throw new BrokerError("NOT_FOUND", message);
  }
  await printResult(flags, { lifted: target }, `Lifted the revocation of ${describe(target)}.`);
}

function toTarget({ tokenId }: TargetFlags, user: string | undefined): RevocationTarget {
  if (user !== undefined && tokenId === undefined) return { user };
  if (user === undefined && tokenId !== undefined) return { tokenId };
  throw badInput("Give a user or --token-id, and only one of the two.");
}

function describe(target: RevocationTarget): string {
  return "user" in target ? `the tokens of ${quote(target.user)}` : `the token ${quote(target.tokenId)}`;
}
