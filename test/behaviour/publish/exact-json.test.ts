import { describe, expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { messages, subscribed } from "../../support/reading.js";
import { verbatimClients } from "../../support/transports/verbatim.js";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const PUBLISH = 'mutation ($payload: JSON) { publish(input: {topic: "t", payload: $payload}) { message { payload } } }';
const withVariables = (query, variables) => `{"query":${JSON.stringify(query)},"variables":${variables}}`;
const asVariable = (text) => withVariables(PUBLISH, `{"payload":${text}}`);
const asLiteral = (text) =>
  JSON.stringify({ query: `mutation { publish(input: {topic: "t", payload: ${text}}) { message { payload } } }` });
const answer = (text) => `{"data":{"publish":{"message":{"payload":${text}}}}}`;

const NUMBERS = ["9007199254740993", "-9007199254740993", "1e400", "1E-400", "-0", "1.50", "0.1000000000000000000001"];
const EITHER_WAY = [...NUMBERS, `[${NUMBERS}]`, '"a\\u0000b"', '"😀\u2028"', '"1.50"', "false", '""', nested(64)];
const VARIABLES = [
  ...[...EITHER_WAY, '"\\ud800"', '{"\\udc00\\u0000":1}', '{"__proto__":{"a":1.0}}'].map((text) => [text, text]),
  ['{"text":"1","toJSON":2,"then":3}', '{"text":"1","toJSON":2,"then":3}'],
  ['{"a":1.0,"a":9007199254740993}', '{"a":9007199254740993}'],
  ['{ "a" : 1e400 ,\n"a" : "x" }', '{"a":"x"}'],
];
const LITERALS = [
  ...EITHER_WAY.map((text) => [text, text]),
  ["{__proto__: {a: 1.0}, b: null}", '{"__proto__":{"a":1.0},"b":null}'],
  ['"""a "b" \\n"""', '"a \\"b\\" \\\\n"'],
];

describe.each(Object.entries(verbatimClients))("over %s", (_, open) => {
  async function setUp() {
    const running = await startBroker();
    const send = await open(running.url);
    return { ...running, send, errorOf: async (body) => JSON.parse(await send(body)).errors?.[0] };
  }

  test.each([
    ["variables", asVariable, VARIABLES],
    ["literals", asLiteral, LITERALS],
  ])("payloads in %s come back exactly: in the answer, live and from the store", async (_, request, cases) => {
    const { send, connect } = await setUp();
    const socket = connect();
    const live = messages(socket, {}, "payloadText");
    await subscribed(socket);

    for (const [sent, kept] of cases) expect(await send(request(sent))).toBe(answer(kept));

    expect(await live.take(cases.length)).toEqual(cases.map(([, payloadText]) => ({ payloadText })));
    const page = `"history":{"messages":[${cases.map(([, kept]) => `{"payload":${kept}}`)}]}`;
    const read = (rest) => send(JSON.stringify({ query: `{ history(topics: "t") { messages { payload } } ${rest} }` }));
    expect(await read("")).toBe(`{"data":{${page}}}`);
    expect(await read("__typename")).toBe(`{"data":{${page},"__typename":"Query"}}`);
  });

  test("a variable inside a literal, and a variable's default, keep their digits", async () => {
    const { send } = await setUp();
    const query = `mutation ($a: JSON, $b: JSON = 1.50, $constructor: JSON) {
      publish(input: {topic: "t", payload: {a: [$a], b: $b, c: $constructor}}) { message { payload } } }`;
    expect(await send(withVariables(query, '{"a":1e400}'))).toBe(answer('{"a":[1e400],"b":1.50,"c":null}'));
  });

  test("a filter tells apart numbers that a double cannot, and 1.0 is still an Int", async () => {
    const { send } = await setUp();
    for (const text of ["9007199254740992", "9007199254740993"]) await send(asVariable(text));
    const query = `query ($filter: Filter, $limit: Int, $wait: Duration) {
      history(topics: "t", filter: $filter, limit: $limit, wait: $wait) { messages { payload } } }`;
    const variables = '{"filter":{"path":"payload","eq":9007199254740993},"limit":1.0,"wait":1e3}';
    expect(await send(withVariables(query, variables))).toBe(
      '{"data":{"history":{"messages":[{"payload":9007199254740993}]}}}',
    );
  });

  test("an exact number in the wrong place is refused as any other number is", async () => {
    const { errorOf } = await setUp();
    const query =
      'subscription ($filter: Filter, $onGap: OnGap) { messages(topics: "t", filter: $filter, onGap: $onGap) { id } }';
    for (const variables of ['{"filter":N}', '{"filter":{"and":[N]}}', '{"filter":{"path":N}}', '{"onGap":N}']) {
      const plain = await errorOf(withVariables(query, variables.replace("N", "1.5")));
      expect(plain.extensions.code).toBe("BAD_USER_INPUT");
      expect(await errorOf(withVariables(query, variables.replace("N", "1.50")))).toEqual(plain);
    }
  });

  test("what GraphQL's own syntax forbids in a literal is refused with the reason", async () => {
    const { errorOf } = await setUp();
    for (const [text, reason] of [
      ["{a: 1, a: 2}", /only one input field named "a"/],
      ['"\\ud800"', /Invalid Unicode escape/],
      ["{a: yes}", /yes is not JSON/],
    ]) {
      const error = { message: expect.stringMatching(reason), extensions: { code: "BAD_USER_INPUT" } };
      expect(await errorOf(asLiteral(text))).toMatchObject(error);
    }
  });

  test.each([65, 1500, 3000, 6000, 200_000])("input nested %d deep fails alone", async (depth) => {
    const { send, errorOf } = await setUp();
    const read = (filter) => `history(topics: "t", filter: ${filter}) { head }`;
    const nots = (key) => `${`{${key}:`.repeat(depth)}{}${"}".repeat(depth)}`;
    for (const body of [
      asVariable(nested(depth)),
      asVariable(`${"[".repeat(depth)}1.50${"]".repeat(depth)}`),
      asLiteral(nested(depth)),
      withVariables(`query ($filter: Filter) { ${read("$filter")} }`, `{"filter":${nots('"not"')}}`),
      JSON.stringify({ query: `{ ${read(nots("not"))} }` }),
    ]) {
      const error = { message: expect.stringMatching(/too deep/), extensions: { code: "LIMIT_EXCEEDED" } };
      expect(await errorOf(body)).toMatchObject(error);
    }
    expect(await send(asVariable("1"))).toBe(answer("1"));
  });
});
