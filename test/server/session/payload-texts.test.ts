// A compact request keeps its payloads as text, and one with white space is parsed whole. Nothing may tell them apart.
import { parse } from "graphql";
import { expect, test } from "vitest";
import { fragmentsOf } from "../../../src/graphql/document.js";
import { parseLeavingPayloads, variablesToParse } from "../../../src/graphql/execute/payload-texts.js";
import { startBroker } from "../../support/broker.js";
import { rawSocket } from "../../support/transports/raw-socket.js";

const SHOWN = "{ message { topic payloadText headers } }";
const PUBLISH = `mutation ($v: PublishInput!) { publish(input: $v) ${SHOWN} }`;
const BATCH = `mutation ($v: [PublishInput!]!) { publishBatch(inputs: $v) ${SHOWN} }`;
const AS_PAYLOAD = `mutation ($v: JSON) { publish(input: { topic: "t", payload: $v }) ${SHOWN} }`;
const TWICE = `mutation ($v: PublishInput!) { a: publish(input: $v) ${SHOWN} b: publish(input: $v) ${SHOWN} }`;
const WRAPPED = `mutation ($v: PublishInput) { publish(input: { topic: "t", payload: { a: [[[[$v]]]] } }) ${SHOWN} }`;
const LISTED = `mutation ($v: PublishInput!) { publishBatch(inputs: [$v]) ${SHOWN} }`;
const FILTERED = `query ($v: JSON) {
  history(topics: ["seed"], lastMessageId: "0", filter: { path: "payload", eq: $v }) { messages { payloadText } }
}`;
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const input = (payload, more = "") => `{"topic":"t",${more}"payload":${payload}}`;
const zeros = (count) => `[${Array(count).fill(0)}]`;

const cases = [
  ["exact numbers", true, PUBLISH, input('{"n":[9007199254740993,1.50,1e400],"é":"😀\\n"}'), "1.50,1e400"],
  ["a payload with a payload", true, PUBLISH, input('{"payload":{"__proto__":1}}'), "__proto__"],
  ["a batch", true, BATCH, `[${input("[1]")},{"topic":"u"},${input('{"a":2}')}]`, '"[1]"'],
  ["one input for a list", true, BATCH, input("[1]"), '"[1]"'],
  ["two fields", true, TWICE, input("[1]"), '"b":{"message"'],
  ["a JSON variable", true, AS_PAYLOAD, input("[1.0]"), "[1.0]}"],
  ["an input in a list", true, LISTED, input("[1]"), '"[1]"'],
  ["an input inside a payload, too deep", true, WRAPPED, input(nested(7)), "nests too deep"],
  ["an input inside a payload", true, WRAPPED, input(nested(6)), nested(6)],
  ["a filter", true, FILTERED, '{"payload":{"b":2,"a":1.0}}', '{\\"a\\":1,\\"b\\":2}'],
  ["an unknown field", true, PUBLISH, input('{"a":1}', '"nope":1,'), "payload: { a:"],
  ["an Int written as a fraction", true, PUBLISH, input("[1]", '"ttl":1000.0,'), '"[1]"'],
  ["a text type", true, PUBLISH, input("[1]", '"contentType":"text/plain",'), "must be a string"],
  ["a payload that is too large", true, PUBLISH, input(`["${"é".repeat(500)}"]`), "is 1004 bytes"],
  ["a reused variable with too many values", true, TWICE, input(zeros(300)), "max-request-values"],
  ["too many values", false, PUBLISH, input(zeros(600)), "max-request-values"],
  ["the deepest payload", false, PUBLISH, input(nested(12)), nested(12)],
  ["one too deep", false, PUBLISH, input(nested(13)), "nests too deep"],
  ["a repeated name", false, PUBLISH, input('{"a":1,"a":2}'), '{\\"a\\":2}'],
  ["a repeated payload", false, PUBLISH, input("[2]", '"payload":[1],'), '"[2]"'],
  ["a header of that name", false, PUBLISH, input("[1]", '"headers":{"payload":{}},'), "is not a string"],
];

test.each(cases)("%s gets the same answer either way", async (_, isLeftAsText, query, variable, expected) => {
  const { url, broker } = await startBroker({
    maxPayloadBytes: 1000,
    maxPayloadDepth: 12,
    maxRequestValues: 500,
    maxBatchMessages: 10,
  });
  const client = await rawSocket(url);
  client.start("seed", PUBLISH, { v: { topic: "seed", payload: { payload: { a: 1, b: 2 } } } });
  await client.frames.take(2);

  const compact = `{"id":"1","type":"subscribe","payload":{"query":${JSON.stringify(query)},"variables":{"v":${variable}}}}`;
  expect(parseLeavingPayloads(Buffer.from(compact), broker.settings) !== undefined).toBe(isLeftAsText);
  const answers = [];
  for (const text of [compact, `${compact} `]) {
    client.socket.send(text);
    const answer = await client.frames.next();
    if (answer.type === "next") await client.frames.next();
    answers.push(JSON.stringify(answer));
  }
  expect(answers[0]).toBe(answers[1]);
  expect(answers[0]).toContain(expected);
});

test("a ping's payload comes back whole, whatever it looks like", async () => {
  const client = await rawSocket((await startBroker()).url);
  const payload = { variables: { input: { payload: { a: 1 } } } };
  client.send({ type: "ping", payload });
  expect(await client.frames.next()).toEqual({ type: "pong", payload });
});

test.each([
  ["publish(input: $v) { id }", []],
  ["publishBatch(inputs: [$v, $v]) { id }", []],
  ['publishBatch(inputs: [$v, { topic: "t", payload: [$v] }]) { id }', ["v"]],
  ['reply(to: "1", payload: [$v]) { id }', ["v"]],
  ['putConsumer(input: { name: "c", filter: { path: "payload", eq: { x: $v } } }) { name }', ["v"]],
  ["publish(input: $v) { id } ...elsewhere", ["v"]],
])("in %s, the variables to parse are %j", (fields, names) => {
  const fragment = 'fragment elsewhere on Mutation { reply(to: "1", headers: { x: $v }) { id } }';
  const document = parse(`mutation ($v: PublishInput!) { ${fields} } ${fields.includes("...") ? fragment : ""}`);
  expect(variablesToParse(document.definitions[0], fragmentsOf(document))).toEqual(names);
});
