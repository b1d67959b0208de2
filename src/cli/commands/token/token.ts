import { randomUUID } from "node:crypto";
import { type Command, Option } from "commander";
import { badInput, quote } from "../../../model/errors.js";
import { GRANT_NAMES, type GrantList, type PatternGrant } from "../../../model/grants.js";
import { patternHint } from "../../../model/topics/pattern-hint.js";
import { weakSecretWarning } from "../../../server/access/check-settings.js";
import { listOf } from "../../../server/settings.js";
import { action, plainCommand, switchFlag } from "../../options/client-command.js";
import { duration, flag, parsedFlag, type ValueKind, withVariable } from "../../options/flags.js";
import { printResult, warn } from "../../output/output.js";
import { settingFlag } from "../serve/serve-flags.js";
import type { ExplainFlags } from "./explain.js";

interface TokenFlags extends ExplainFlags, GrantList {
  sub?: string;
  explain?: string;
  /** In milliseconds. */
  expiresIn: number;
}

const DAY_MS = 86_400_000;
const NEVER = Number.POSITIVE_INFINITY;
const finite = duration(1000, 36_500 * DAY_MS);
const lifetime: ValueKind<number> = {
  ...finite,
  parse(text) {
    // JWT libraries take a bare number for seconds, and our other durations for milliseconds.
    if (/^\d+$/.test(text)) throw badInput(`Give a unit, such as ${text}s or ${text}d.`);
    return text.toLowerCase() === "never" ? NEVER : finite.parse(text);
  },
};

export function tokenCommand(): Command {
  const patterns = (flags: string, description: string): Option =>
    withVariable(
      parsedFlag<string[]>(flags, `${description}; repeat it, or use spaces`, (text, earlier = []) => [
        ...earlier,
        ...text.trim().split(/\s+/),
      ]),
    );
  return plainCommand(
    "token",
    "make a token for a broker that has --jwt-secret, or explain any token",
    "tailwater token --sub billing --append 'invoices.>' --work 'billing.*' --expires-in 60d",
    "tailwater token --sub ops --admin",
    'tailwater token --explain "$TOKEN" --grants grants.yaml',
  )
    .addOption(withVariable(new Option("--sub <user>", "the user")))
    .addOption(patterns("--append <pattern>", "topics to publish to"))
    .addOption(patterns("--publish <pattern>", "topics to publish to, and to close"))
    .addOption(patterns("--subscribe <pattern>", "topics to read"))
    .addOption(patterns("--subscribe-own <pattern>", "topics on which to read only the user's own and public messages"))
    .addOption(patterns("--presence <pattern>", "topics on which to see who is listening"))
    .addOption(patterns("--work <pattern>", "names of consumers whose deliveries to take and settle"))
    .addOption(patterns("--consume <pattern>", "names of consumers to make, change, delete and work on"))
    .addOption(switchFlag("--set-owner", "may publish messages that are someone else's, or public"))
    .addOption(switchFlag("--monitor", "may read /metrics and stats"))
    .addOption(switchFlag("--admin", "may do everything"))
    .addOption(flag("expiresIn", lifetime, DAY_MS, 'how long it lasts, or "never"'))
    .addOption(Object.assign(settingFlag("jwtSecret"), { description: "the broker's secret; prefer the variable" }))
    .addOption(settingFlag("jwtIssuer"))
    .addOption(settingFlag("jwtAudience"))
    .addOption(settingFlag("jwtRequire"))
    .addOption(new Option("--explain <token>", 'say what this token may do, or why it is refused; "-" reads stdin'))
    .addOption(forExplain("jwtOldSecret"))
    .addOption(forExplain("jwksUrl"))
    .addOption(forExplain("grants"))
    .addOption(forExplain("grantsClaim"))
    .addOption(switchFlag("--json", "print the token with its id, user, grants and expiry"))
    .action(action(run));
}

function forExplain(setting: Parameters<typeof settingFlag>[0]): Option {
  return Object.assign(settingFlag(setting), { description: "with --explain, as the broker has it" });
}

async function run(flags: TokenFlags): Promise<void> {
  if (flags.explain === undefined) await mint(flags);
  else await (await import("./explain.js")).explainToken(flags.explain, flags);
}

async function mint(flags: TokenFlags): Promise<void> {
  const { sub: user, expiresIn } = flags;
  if (user === undefined) throw badInput("Name the user with --sub, or give a token to --explain.");
  const jwtSecret = listOf(flags.jwtSecret).at(-1);
  if (jwtSecret === undefined) throw badInput("Give the broker's secret, in TAILWATER_JWT_SECRET or --jwt-secret.");
  const { signToken } = await import("../../../server/access/jwt.js");
  const grants = grantsIn(flags);
  // A token counts in whole seconds.
  const expiresAt = expiresIn === NEVER ? null : new Date(Math.ceil((Date.now() + expiresIn) / 1000) * 1000);
  const tokenId = randomUUID();
  const token = await signToken({ ...flags, jwtSecret, user, tokenId, grants, expiresAt });
  for (const warning of [weakSecretWarning({ jwtSecret, jwtOldSecret: undefined }), likelyMistakeIn(grants)])
    if (warning) warn(warning);
  await printResult(flags, { token, tokenId, user, grants, expiresAt: expiresAt?.toISOString() ?? null }, token);
}

function grantsIn(flags: GrantList): GrantList {
  return Object.fromEntries(GRANT_NAMES.filter((name) => flags[name]).map((name) => [name, flags[name]]));
}

function likelyMistakeIn(grants: GrantList): string | undefined {
  const has = (...names: (PatternGrant | "admin")[]): boolean => names.some((name) => name in grants);
  if (Object.keys(grants).length === 0) return "This token grants nothing. See tailwater token --help.";
  const listed = Object.values(grants)
    .flat()
    .find((pattern) => String(pattern).includes(","));
  if (listed !== undefined)
    return `${quote(listed)} is one pattern, since a name may hold commas. Use spaces between several.`;
  const hint = Object.values(grants).filter(Array.isArray).flat().map(patternHint).find(Boolean);
  if (hint !== undefined) return hint;
  if (!has("consume") || has("subscribe", "subscribeOwn", "admin")) return undefined;
  return "--consume is of no use alone. Add --subscribe for the consumers' topics, or use --work.";
}
