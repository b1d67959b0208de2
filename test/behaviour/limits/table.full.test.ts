import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { DEFAULT_BROKER_SETTINGS } from "../../../src/broker/settings.js";
import { serveFlags } from "../../../src/cli/commands/serve/serve-flags.js";
import { countValues } from "../../../src/model/json/size.js";
import { flagName } from "../../../src/model/limits.js";
import { weightOf } from "../../../src/model/message.js";
import { DEFAULT_SERVER_SETTINGS } from "../../../src/server/settings.js";
import { aliased, spawnSmallBroker, textOf, times } from "../../support/limits/small-heap.js";
import { history, numbered, pages } from "../../support/reading.js";
import { bearer } from "../../support/tokens.js";
import { rawSocket } from "../../support/transports/raw-socket.js";

/** These are lowered, since reaching their defaults takes minutes, or they have none. */
const LOWERED = {
  maxPolicies: 20,
  maxRevocations: 20,
  maxResumeRecords: 2000,
  maxSchedulesPerUser: 2000,
  maxPublishRate: 2000,
  maxPublishByteRate: 4 * 1024 * 1024,
};
const LIMITS = { ...DEFAULT_BROKER_SETTINGS, ...DEFAULT_SERVER_SETTINGS, ...LOWERED };

const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });
const publish = (client, input) => client.publish({ topic: "t", ...input });
const BATCH = "mutation ($inputs: [PublishInput!]!) { publishBatch(inputs: $inputs) { id } }";
const putConsumer = (client, input) =>
  client.run("mutation ($input: ConsumerInput!) { putConsumer(input: $input) { name } }", {
    input: { name: "c", topics: ["none"], ...input },
  });
const filterOf = (bytes) => ({ path: "key", eq: textOf(bytes - '{"path":"key","eq":""}'.length) });

/** Fields in groups of 20, since a thousand of one name cannot be validated. */
function documentOf(fields) {
  const groups = times(Math.floor(fields / 20), (index) => `a${index}: message(id: "0") { ${"id ".repeat(19)} }`);
  return `{ ${groups} ${"head ".repeat(fields % 20)} }`;
}

/** The request as it is sent. */
const envelope = ({ close }, query, variables) => {
  const payload = { query, variables };
  return JSON.stringify(close ? { id: crypto.randomUUID(), type: "subscribe", payload } : payload);
};

/** A batch of so many values, of the kind that is largest once parsed. */
function batchOfValues(client, size) {
  const inputs = times(4, () => ({ topic: "t", payload: [] }));
  const left = size - countValues(envelope(client, BATCH, { inputs }));
  for (let index = 0; index < left; index++) inputs[index % 4].payload.push({});
  return client.run(BATCH, { inputs });
}

/** 32 copies of one payload, and an alias that makes up the rest. */
async function resultOfBytes(client, size) {
  const payload = textOf(1024 * 1024 - 32);
  const id = await publish(client, { payload });
  const copies = Object.fromEntries(times(32, (index) => [`a${index}`, payload]));
  const bytes = Buffer.byteLength(JSON.stringify({ data: { "": copies } }));
  return client.run(`{ ${"m".repeat(size - bytes)}: message(id: "${id}") { ${aliased(32, "payload")} } }`);
}

/** Each list counts for its 1,000 topics' fields, and for one of its own. */
function resultOfFields(client, size) {
  const lists = aliased(49, "topics(first: 1000) { name bytes messageCount closedAt lastMessageId }");
  const left = size - 49 * 5001 - 1;
  return client.run(`{ ${lists} topics(first: ${Math.floor(left / 5)}) { name bytes messageCount closedAt lastMessageId }
    ${"head ".repeat(left % 5)} }`);
}

/** A limit, what its error must name, and one operation of a given size. */
const SIZES = [
  ["maxPayloadBytes", /payload is 1048577 bytes/, (client, size) => publish(client, { payload: textOf(size - 2) })],
  ["maxPayloadBytes", /filter has too many bytes/, (client, size) => history(client, { filter: filterOf(size) })],
  ["maxPayloadDepth", /payload nests too deep/, (client, size) => publish(client, { payload: nested(size) })],
  [
    "maxPayloadDepth",
    /filter nests too deep/,
    (client, size) => history(client, { filter: { path: "payload", eq: nested(size - 1) } }),
  ],
  ["maxKeyBytes", /^key is 4097 bytes/, (client, size) => publish(client, { key: textOf(size) })],
  ["maxKeyBytes", /^idempotencyKey is 4097/, (client, size) => publish(client, { idempotencyKey: textOf(size) })],
  ["maxHeaderBytes", /headers are 65537/, (client, size) => publish(client, { headers: { a: textOf(size - 8) } })],
  ["maxBatchMessages", /batch has 1001 messages/, (client, size) => client.run(BATCH, { inputs: numbered(size) })],
  [
    "maxRequestBytes",
    /request has too many bytes/,
    (client, size) => client.run("{ head }", { a: textOf(size - envelope(client, "{ head }", { a: "" }).length) }),
  ],
  ["maxRequestValues", /too many JSON values/, batchOfValues],
  ["maxResultBytes", /result has too many bytes/, resultOfBytes],
  ["maxResultFields", /could have 250001 fields/, resultOfFields],
  ["maxPageMessages", /limit is 1001/, (client, limit) => history(client, { limit })],
  ["maxPatterns", /501 patterns/, (client, size) => history(client, { topics: times(size, (index) => `${index}.*`) })],
  [
    "maxFilterTerms",
    /201 terms/,
    (client, size) => history(client, { filter: { not: { or: times(size, (eq) => ({ path: "payload", eq })) } } }),
  ],
  ["maxConsumerFilterBytes", /too many bytes/, (client, size) => putConsumer(client, { filter: filterOf(size) })],
  ["maxInFlight", /maxInFlight is 100001/, (client, maxInFlight) => putConsumer(client, { maxInFlight })],
  ["maxWait", /wait is 55001 ms/, (client, wait) => history(client, { wait })],
  ["maxDocumentBytes", /document has too many bytes/, (client, size) => client.run(`{ head } #${textOf(size - 10)}`)],
  [
    "maxDocumentTokens",
    /too many tokens/,
    (client, size) =>
      client.run(`mutation { publish(input: {topic: "t", payload: [${"1 ".repeat(size - 20)}]}) { id } }`),
  ],
  ["maxDocumentTokens", /too many lines/, (client, size) => client.run(`${"#\n".repeat(size - 1)}{ head }`)],
  [
    "maxDocumentDepth",
    /fields nest too deep/,
    (client, size) => client.run(`{ __type(name: "ID") ${"{ ofType ".repeat(size - 2)}{ name ${"}".repeat(size)}`),
  ],
  ["maxDocumentFields", /too many fields/, (client, size) => client.run(documentOf(size))],
  ["maxAliases", /too many aliases/, (client, size) => client.run(`{ ${aliased(size, "head")} }`)],
];

const exceeded = (limit, cause = /./) => ({
  code: "LIMIT_EXCEEDED",
  message: expect.stringMatching(new RegExp(`${cause.source}.*the limit is ${LIMITS[limit]} \\(${flagName(limit)}\\)`)),
  limit: flagName(limit),
});

/** Resolves once it has started, and rejects as `run` does. */
const subscribe = async (socket) => {
  const inbox = pages(socket, { topics: ["none"] });
  await inbox.next().catch(async () => {
    const [{ message, extensions }] = await inbox.ended();
    throw { message, ...extensions };
  });
};

/** Makes as many as the limit, and then one more, which alone must fail. */
async function expectRoomFor(limit, make) {
  await Promise.all(times(LIMITS[limit], make));
  await expect(make(LIMITS[limit])).rejects.toMatchObject(exceeded(limit));
}

/** A second's worth passes at once, and then more does not. */
async function expectRate(limit, user, inputs) {
  const socket = user.connect();
  await socket.publishAll(inputs);
  const more = await Promise.allSettled(times(3, () => socket.publishAll(inputs)));
  expect(more.find(({ reason }) => reason)?.reason).toMatchObject(exceeded(limit));
}

/** Limits that are reached by many operations together, or that do something other than refuse one. */
const TOTALS = {
  async maxPageBytes(user) {
    const full = { topic: "t", payload: textOf(1024 * 1024 - 2) };
    const lastBytes = LIMITS.maxPageBytes - 3 * 1024 * 1024 - 4 * weightOf({ topic: "t", bytes: 0 });
    for (const [bytes, count] of [
      [lastBytes - 1, 5],
      [lastBytes, 4],
    ]) {
      const lastMessageId = await user.run("{ head }");
      await user.publishAll([full, full, full, { topic: "t", payload: textOf(bytes - 2) }, { topic: "t" }]);
      for (const client of [user, user.connect()]) {
        expect((await history(client, { lastMessageId }, "messages { id }")).messages).toHaveLength(count);
      }
    }
  },
  maxPolicies: (user) =>
    expectRoomFor("maxPolicies", (n) => user.run(`mutation { putPolicy(input: { pattern: "p${n}" }) { pattern } }`)),
  maxRevocations: (user) => expectRoomFor("maxRevocations", (n) => user.run(`mutation { revoke(tokenId: "t${n}") }`)),
  maxOperations(user) {
    const socket = user.connect();
    return expectRoomFor("maxOperations", () => subscribe(socket));
  },
  maxOperationsPerUser(user) {
    const sockets = times(11, () => user.connect());
    return expectRoomFor("maxOperationsPerUser", (n) => subscribe(sockets[Math.floor(n / 1000)]));
  },
  maxResumeRecords(user) {
    const sockets = times(3, () => user.connect());
    return expectRoomFor("maxResumeRecords", (n) => subscribe(sockets[Math.floor(n / 1000)]));
  },
  maxConsumersPerUser(user) {
    const socket = user.connect();
    return expectRoomFor("maxConsumersPerUser", (n) => putConsumer(socket, { name: `c${n}` }));
  },
  maxSchedulesPerUser(user) {
    const socket = user.connect();
    const put = 'mutation { putSchedule(input: {message: {topic: "t"}, after: "1h"}) { id } }';
    return expectRoomFor("maxSchedulesPerUser", () => socket.run(put));
  },
  async maxConnectionsPerUser(user) {
    for (let open = 0; open < LIMITS.maxConnectionsPerUser; open += 100) {
      await Promise.all(times(100, () => user.connect().run("{ head }")));
    }
    await expect(user.run("{ head }")).rejects.toMatchObject(exceeded("maxConnectionsPerUser"));
    const refused = user.connect().run("{ head }");
    await expect(refused).rejects.toMatchObject({ reason: expect.stringContaining("--max-connections-per-user") });
  },
  maxPublishRate: (user) => expectRate("maxPublishRate", user, numbered(LIMITS.maxPublishRate)),
  maxPublishByteRate: (user) =>
    expectRate("maxPublishByteRate", user, Array(4).fill({ topic: "t", payload: textOf(1024 * 1024 - 2) })),
  async maxUnauthenticatedBytes({ token }, { url }) {
    const greet = async (bytes) => {
      const socket = await rawSocket(url, { init: false });
      const init = (padding) => ({ type: "connection_init", payload: { ...bearer(token), padding } });
      socket.send(init("x".repeat(bytes - JSON.stringify(init("")).length)));
      return socket.frames.next().catch(() => "refused");
    };
    expect(await greet(LIMITS.maxUnauthenticatedBytes + 1)).toBe("refused");
    // Its frame counts too.
    expect(await greet(LIMITS.maxUnauthenticatedBytes - 16)).toEqual({ type: "connection_ack" });
  },
};

/** These shape what happens over time, rather than refuse a request, so their tests need a clock or an application. */
const ELSEWHERE = {
  maxLogBytes: "test/behaviour/limits/log-size.test.ts",
  maxHold: "test/behaviour/retention/age.test.ts",
  maxRemovalMarks: "test/behaviour/retention/gaps.test.ts",
  maxUnconfirmedPublishes: "test/behaviour/publish/repeats-cleanup.test.ts",
  maxBlockedKeys: "test/behaviour/consumers/delivery/ordering.test.ts",
  maxAuthorizeCalls: "test/behaviour/access/authorize/answers.test.ts",
  maxAuthorizeCallsPerUser: "test/behaviour/access/authorize/answers.test.ts",
  maxAuthorizeAnswers: "test/behaviour/access/authorize/answers.test.ts",
};

test("each --max-* flag has a row", () => {
  const flags = serveFlags().flatMap(({ long }) => (long.startsWith("--max-") ? [long] : []));
  const rows = [...SIZES.map(([limit]) => limit), ...Object.keys(TOTALS), ...Object.keys(ELSEWHERE)];
  expect(new Set(rows.map(flagName))).toEqual(new Set(flags));
  for (const [limit, file] of Object.entries(ELSEWHERE)) expect(readFileSync(file, "utf8")).toContain(limit);
});

describe("under a 256 MB heap, with a healthy client served throughout", { timeout: 120_000 }, () => {
  test.each(["HTTP", "WebSocket"])(
    "over %s, one over each size fails alone, and the size itself passes",
    async (way) => {
      const { as, expectHealthy } = await spawnSmallBroker();
      const user = await as("careless");
      const client = way === "HTTP" ? user : user.connect();
      for (const [limit, cause, attempt] of SIZES) {
        const refusal = expect(attempt(client, LIMITS[limit] + 1), limit).rejects.toMatchObject(exceeded(limit, cause));
        await Promise.all([refusal, expectHealthy()]);
        await Promise.all([expect(attempt(client, LIMITS[limit]), limit).resolves.toBeDefined(), expectHealthy()]);
      }
    },
  );

  test.each(Object.entries(TOTALS))("%s can be reached, and not passed", async (limit, reach) => {
    const broker = await spawnSmallBroker(limit in LOWERED ? { [limit]: LOWERED[limit] } : {});
    await reach(await broker.as("careless"), broker);
    await broker.expectHealthy();
  });
});
