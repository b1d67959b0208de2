// Stock graphql-ws clients of the application in ../api. They know nothing of the brokers.
import type { SubscribePayload } from "graphql-ws";
import type { Gap } from "tailwater/client";
import { ALL, COMMON_TOPIC } from "../topics.js";
import { type Actor, recordGap, type Stage, seen, type WireMessage } from "./actor.js";
import { stockClient } from "./connections.js";

const EVENT = "subscription ($topic: String!) { event(topic: $topic) { id payload } }";
const NEWS =
  "subscription ($topics: [String!]!) { news(topics: $topics) { payload gap { afterId throughId reason } } }";

export const APPLICATION_READERS: Record<string, Actor> = {
  "own schema of a kept topic": async (stage) => {
    const request = { query: EVENT, variables: { topic: COMMON_TOPIC } };
    for await (const { event } of subscribe<{ event: WireMessage }>(stage, [COMMON_TOPIC], request))
      stage.record({ type: "received", reader: stage.name, ...seen(event) });
  },

  "own schema of all topics": async (stage) => {
    const request = { query: NEWS, variables: { topics: ALL } };
    for await (const { news } of subscribe<{ news: { payload: string; gap: Gap | null } }>(stage, ALL, request)) {
      if (news.gap) recordGap(stage, news.gap);
      else stage.record({ type: "received tag", reader: stage.name, tag: news.payload });
    }
  },
};

async function* subscribe<Data>(stage: Stage, topics: string[], request: SubscribePayload): AsyncGenerator<Data> {
  const { name: reader, record } = stage;
  record({ type: "reader", reader, topics, mayRepeat: true, mustSurvive: ["change of API process"] });
  let pid: unknown;
  let pidOfLastResult: unknown;
  let hasMoved = false;
  // A short run may move it only once, so until then it stays away for long enough to miss something.
  const client = stockClient(stage, () => hasMoved || stage.nextKeptMessage());
  client.on("connected", (_socket, welcome) => {
    pid = welcome?.pid;
    if (pidOfLastResult === undefined) return;
    record({ type: "back", reader, after: pid === pidOfLastResult ? "lost connection" : "change of API process" });
    hasMoved ||= pid !== pidOfLastResult;
  });
  for await (const { data, errors } of client.iterate<Data>(request)) {
    if (errors !== undefined) throw errors;
    pidOfLastResult = pid;
    yield data as Data;
  }
}
