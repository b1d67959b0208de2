import { Option } from "commander";
import { type BrokerSettings, DEFAULT_BROKER_SETTINGS } from "../../../broker/settings.js";
import { parseOrigin } from "../../../server/access/origins.js";
import {
  DEFAULT_SERVER_SETTINGS,
  DURATION_RANGES,
  NUMBER_RANGES,
  type ServerSettings,
} from "../../../server/settings.js";
import {
  bytes,
  count,
  duration,
  flag,
  keepingTime,
  oneOf,
  optionalText,
  orNone,
  text,
  type ValueKind,
  variableName,
  wholeNumber,
} from "../../options/flags.js";
import { DEFAULT_LOG_SETTINGS, LOG_FORMATS, LOG_LEVELS, type LogSettings } from "../../options/log-settings.js";
import { repeatedText, requiredClaims, singleText } from "./token-values.js";

export type ServeSettings = BrokerSettings &
  Omit<ServerSettings, "grants"> &
  LogSettings &
  Record<"apply" | "grants" | "types", string | undefined> & {
    /** 0 for none, and undefined for the container's. */
    memoryLimit: number | undefined;
  };

type ValueSetting = Exclude<keyof ServeSettings, "auth" | "authenticate" | "authorize">;

const origins: ValueKind<readonly string[]> = {
  placeholder: "origin",
  show: () => "loopback, on any port",
  parse: (given, earlier = []) => [...earlier, ...given.split(",").map((origin) => parseOrigin(origin.trim()))],
};

const signingSecrets: ValueKind<ServeSettings["authorizeSecret"]> = {
  placeholder: "whsec_…",
  show: () => "none",
  parse: (given, earlier = []) => [earlier, given.split(/[\s,]+/)].flat(),
};

const memoryLimit: ValueKind<number | undefined> = {
  placeholder: "bytes",
  show: () => "the container's",
  parse: (given) => orNone(bytes).parse(given, 0),
};

function keepingDuration(setting: keyof typeof DURATION_RANGES): ValueKind<number> {
  const [least, most] = DURATION_RANGES[setting];
  const kind = duration(least, most);
  return { ...kind, parse: keepingTime(setting, (given) => kind.parse(given, 0)) };
}

const FLAGS: { [Setting in ValueSetting]: [ValueKind<ServeSettings[Setting]>, string] } = {
  port: [wholeNumber(...NUMBER_RANGES.port), "the port to listen on; 0 picks a free one"],
  host: [text("address"), "the address to listen on; beyond loopback it needs a key or --no-auth"],
  tlsCert: [optionalText("file"), "serve HTTPS with this PEM certificate and its chain; SIGHUP reads it again"],
  tlsKey: [optionalText("file"), "the certificate's private key, in PEM"],
  logLevel: [oneOf("level", LOG_LEVELS), `the least that is logged: ${LOG_LEVELS.join(", ")}`],
  logFormat: [oneOf("format", LOG_FORMATS), "json, pretty, or auto, which is pretty on a terminal"],
  zeromq: [optionalText("address"), "also serve ZeroMQ here, such as tcp://127.0.0.1:4001"],
  db: [text("path or URL"), "the SQLite file, created if it is missing, or a postgres:// URL"],
  apply: [optionalText("file"), "apply this configuration file before serving anyone"],
  types: [optionalText("file"), "give topics the types of this GraphQL file before serving anyone"],
  dbSchema: [text("name"), "the Postgres schema that holds the tables, created if it is missing"],
  dbConnections: [
    wholeNumber(...NUMBER_RANGES.dbConnections),
    "Postgres connections for reads and consumers; three more are always open",
  ],
  dbTimeout: [
    duration(...DURATION_RANGES.dbTimeout),
    "how long Postgres, or a broker that holds one of its locks, may stall",
  ],
  pollInterval: [
    duration(...DURATION_RANGES.pollInterval),
    "how often Postgres is checked, for its health and for missed notifications",
  ],
  origin: [origins, "a browser origin to let in; repeat it, or use commas"],
  jwtSecret: [
    repeatedText("secret"),
    "check tokens, which are signed with this; repeat it for several, or prefer the variable",
  ],
  jwtOldSecret: [
    repeatedText("secret"),
    "also accept tokens that are signed with this, while the secret is being changed",
  ],
  jwksUrl: [singleText("jwksUrl", "URL"), "check tokens, which are signed with the keys published here"],
  jwtIssuer: [singleText("jwtIssuer", "issuer"), "the iss claim that tokens must have"],
  jwtAudience: [singleText("jwtAudience", "audience"), "the aud claim that tokens must have"],
  jwtRequire: [
    requiredClaims,
    "another claim that tokens must have, as where there is no aud; repeat it, or use spaces",
  ],
  grants: [singleText("grants", "file"), "YAML or JSON rules that turn a token's claims into grants"],
  grantsClaim: [optionalText("path"), "the claim that holds a token's own grants, if not tailwater"],
  authorizeUrl: [
    singleText("authorizeUrl", "URL"),
    "ask the application here about what a token's grants do not cover",
  ],
  authorizeSecret: [signingSecrets, "sign those posts with this; repeat it, or use spaces, to sign with several"],
  authorizeTimeout: [duration(...DURATION_RANGES.authorizeTimeout), "how long the application may take to answer"],
  authorizeTtl: [duration(...DURATION_RANGES.authorizeTtl), "the longest that an allow is kept"],
  maxAuthorizeCalls: [count, "questions that the application is asked at once"],
  maxAuthorizeCallsPerUser: [count, "questions about one user that it is asked at once"],
  maxAuthorizeAnswers: [count, "allows kept in memory, beside those that streams are using"],
  authTimeout: [duration(...DURATION_RANGES.authTimeout), "how long a connection may take to say who it is"],
  maxUnauthenticatedBytes: [bytes, "what a connection may send before its token is accepted"],
  heartbeat: [duration(...DURATION_RANGES.heartbeat), "how often sockets are pinged; two missed in a row drop one"],
  keepAliveTimeout: [
    duration(...DURATION_RANGES.keepAliveTimeout),
    "how long an idle HTTP connection stays open; keep it above a proxy's own",
  ],
  cleanupInterval: [duration(...DURATION_RANGES.cleanupInterval), "how often expired data is removed"],
  resumeWindow: [keepingDuration("resumeWindow"), "how long a disconnected subscription's position is kept"],
  maxResumeRecords: [count, "positions kept for each user; the oldest not in use go first"],
  maxUnconfirmedPublishes: [count, "publishes remembered in case they are sent again; the oldest go first"],
  memberGrace: [
    duration(...DURATION_RANGES.memberGrace),
    "how long a user who stops listening stays in a topic's members",
  ],
  maxHold: [
    keepingDuration("maxHold"),
    "how long past its time a message is kept for a consumer that has not settled it",
  ],
  maxRemovalMarks: [count, "records of removals kept exactly; past it, old ones fold and gaps may be over-reported"],
  maxPolicies: [count, "policies on the broker"],
  maxRevocations: [count, "revocations on the broker"],
  maxBlockedKeys: [count, "keys with messages waiting, at which a consumer ordered by key pauses"],
  memoryLimit: [memoryLimit, "the memory that the whole process must fit in, or none"],
  windowBytes: [bytes, "memory for the recent messages that live readers share"],
  diskReserveBytes: [bytes, "publishes are refused while a SQLite file's disk has less than this free"],
  maxLogBytes: [orNone(bytes), "publishes are refused while the log's messages take this much"],
  maxPayloadBytes: [bytes, "the size of a payload, as JSON text"],
  maxPayloadDepth: [wholeNumber(...NUMBER_RANGES.maxPayloadDepth), "how deep a payload or a filter may nest"],
  maxKeyBytes: [bytes, "the size of a key, an idempotency key or an owner"],
  maxHeaderBytes: [bytes, "the size of a message's headers, as JSON text"],
  maxBatchMessages: [count, "messages in one publishBatch, or receipts or ids in one call"],
  maxRequestBytes: [bytes, "the size of an HTTP body or a WebSocket message"],
  maxRequestValues: [count, "JSON values in one request, with the names of objects' members"],
  maxResultBytes: [bytes, "the size of one result"],
  maxResultFields: [count, "fields that one result could have, with its lists full"],
  maxPageMessages: [count, "the highest limit that a reader may ask for"],
  maxPageBytes: [bytes, "the size at which a page ends early"],
  maxPatterns: [count, "topics and patterns for one reader"],
  maxFilterTerms: [count, "terms in one filter"],
  maxConsumerFilterBytes: [bytes, "the size of a consumer's filter, as JSON text"],
  maxInFlight: [count, "the highest maxInFlight that a consumer may have"],
  maxOperations: [count, "subscriptions and waits open on one socket"],
  maxWait: [duration(...DURATION_RANGES.maxWait), "the longest wait that a reader may ask for"],
  maxDocumentBytes: [bytes, "the size of a GraphQL document"],
  maxDocumentTokens: [count, "tokens in a GraphQL document, and lines"],
  maxDocumentDepth: [count, "how deep a document's fields may nest"],
  maxDocumentFields: [count, "fields in a document, with its fragments spread"],
  maxAliases: [count, "aliases in a document, with its fragments spread"],
  maxConnectionsPerUser: [count, "sockets and HTTP requests that one user may have open"],
  maxOperationsPerUser: [count, "subscriptions and waits open on all of one user's sockets"],
  maxConsumersPerUser: [count, "consumers that one user has made"],
  maxSchedulesPerUser: [count, "schedules that one user has"],
  maxPublishRate: [orNone(count), "messages that one user may publish in a second"],
  maxPublishByteRate: [orNone(bytes), "bytes that one user may publish in a second"],
};

export const NO_AUTH_VARIABLE = variableName("noAuth");

const DEFAULTS: ServeSettings = {
  ...DEFAULT_BROKER_SETTINGS,
  ...DEFAULT_SERVER_SETTINGS,
  ...DEFAULT_LOG_SETTINGS,
  apply: undefined,
  types: undefined,
  grants: undefined,
  memoryLimit: undefined,
};

export function settingFlag(setting: ValueSetting): Option {
  const [kind, description] = FLAGS[setting];
  return flag(setting, kind as ValueKind<unknown>, DEFAULTS[setting], description);
}

export function serveFlags(): Option[] {
  const valued = (Object.keys(FLAGS) as ValueSetting[]).map(settingFlag);
  const noAuth = new Option("--no-auth", `let in anyone who can reach --host (env: ${NO_AUTH_VARIABLE})`);
  const prune = new Option(
    "--prune",
    `with --apply, delete what the file does not list (env: ${variableName("prune")})`,
  );
  const forceTypes = new Option(
    "--force-types",
    `put the types of --types or --apply in spite of breaking changes (env: ${variableName("forceTypes")})`,
  );
  return [...valued, noAuth, prune, forceTypes];
}
