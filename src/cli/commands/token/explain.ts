import { type BrokerError, hasCode } from "../../../model/errors.js";
import { GRANT_NAMES, type GrantList } from "../../../model/grants.js";
import { systemClock } from "../../../runtime/clock.js";
import { checkAccessSettings } from "../../../server/access/check-settings.js";
import { ClaimMismatch } from "../../../server/access/claims.js";
import { withoutScheme } from "../../../server/access/credentials.js";
import { readGrantsFile } from "../../../server/access/grants-file.js";
import { tokenExpired, type Verified } from "../../../server/access/identity.js";
import { jwtVerifier, readUnverified } from "../../../server/access/jwt.js";
import { checksTokens, DEFAULT_ACCESS_SETTINGS, type TokenSettings } from "../../../server/settings.js";
import { CommandError, EXIT_CODES } from "../../output/exit-codes.js";
import { printResult, warn } from "../../output/output.js";
import { aligned } from "../../output/table.js";
import { readText } from "../publish/input.js";

export type ExplainFlags = Omit<TokenSettings, "grants"> & { grants?: string; json: boolean };

/** Judges a token with the code that a broker with these settings would run. "-" is stdin. */
export async function explainToken(given: string, flags: ExplainFlags): Promise<void> {
  const text = given === "-" ? (await readText(given)).text : given;
  const grants = flags.grants === undefined ? undefined : readGrantsFile(flags.grants);
  const settings = { ...DEFAULT_ACCESS_SETTINGS, ...flags, grants };
  const isVerified = checksTokens(settings);
  if (isVerified) checkAccessSettings(settings);
  else warn("The signature is not checked, since there is no key. Give --jwt-secret or --jwks-url.");

  const notes: string[] = [];
  let identity: Verified;
  try {
    identity = await identify(withoutScheme(text) ?? "", settings, (note) => notes.push(note));
  } catch (error) {
    if (!hasCode(error, "UNAUTHENTICATED")) throw error;
    const reason = error instanceof ClaimMismatch ? error.explanation : (error as BrokerError).message;
    await printResult(flags, { accepted: false, reason });
    throw new CommandError(EXIT_CODES.notAllowed, `Refused: ${reason}`);
  }

  const { user, tokenId } = identity;
  const expiresAt = new Date(identity.expiresAt).toJSON() as string | null;
  const granted = grantedBy(identity);
  const rows = Object.entries(granted).flatMap(([name, value]) => [value].flat().map((each) => [name, String(each)]));
  if (rows.length === 0) notes.push("It grants nothing. Give it a claim with grants, or give the broker --grants.");
  const lines = aligned([
    ["user", user],
    ...(tokenId === undefined ? [] : [["id", tokenId]]),
    ["expires", expiresAt ?? "never"],
    ...rows,
  ]);
  const result = { accepted: isVerified ? true : null, user, tokenId, grants: granted, expiresAt, notes };
  await printResult(flags, result, ...lines, ...notes);
}

async function identify(token: string, settings: TokenSettings, onNote: (note: string) => void): Promise<Verified> {
  const credentials = { token, request: undefined, connectionParams: undefined };
  const identity = checksTokens(settings)
    ? await jwtVerifier(settings, systemClock, warn, onNote)(credentials)
    : readUnverified(token, settings, onNote);
  if (identity.expiresAt <= systemClock.now()) throw tokenExpired();
  return identity;
}

function grantedBy({ grants }: Verified): GrantList {
  const entries = GRANT_NAMES.map((name) => [name, grants[name]] as const);
  return Object.fromEntries(entries.filter(([, value]) => (typeof value === "boolean" ? value : value.length > 0)));
}
