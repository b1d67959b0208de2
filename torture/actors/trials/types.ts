// One writer changes a topic's type back and forth, and publishes what fits and what does not. Readers select fields.
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../progress.js";
import { TRIALS } from "../../topics.js";
import type { Actor, Group, Stage } from "../actor.js";
import { overHttp } from "../connections.js";
import { type Follow, overGraphQLWs, overMultipart } from "../stock-clients.js";
import type { Outcome } from "./entries.js";
import { attempt, readTrialLog, Trials } from "./trials.js";

const SHELVES = ["a", "b"];
const topicOf = (shelf: string): string => `${TRIALS}typed.${shelf}`;
/** How long a put that got no answer is taken to be able to arrive still. The longest fault holds one up for 3 s. */
const LATE_MS = 30_000;

/** No reader selects `size`, so their subscriptions must go on when its type changes. */
const typesWith = (size: "Int" | "Boolean"): string => `
  type Parcel @topic(name: "${topicOf("{shelf}")}", key: "tag") {
    shelf: String!, tag: String!, count: Int!, parts: [Part!]!, size: ${size}
  }
  type Part { name: String!, weight: Float }`;
const MISFITS = [{ parts: [{ name: "lid", weight: "heavy" }] }, { count: "many" }, { count: null }, { parts: [{}] }];
const PUT = "mutation ($sdl: String!) { putTypes(sdl: $sdl, force: true) { changed } }";
const PUBLISH_TYPED = `mutation ($event: ParcelInput!, $tag: String) {
  publishParcel(event: $event, idempotencyKey: $tag) { id }
}`;
const PUBLISH = "mutation ($inputs: [PublishInput!]!) { publishBatch(inputs: $inputs) { id } }";
const SUBSCRIBE = `subscription ($shelf: String, $after: ID) {
  parcel(shelf: $shelf, lastMessageId: $after) { id key event { number: count parts { name } } }
}`;

export function typeTrials(): Group {
  const trials = new Trials("the types", { least: 2, restMs: 2000 });
  const reached = new Map<string, { topics: string[]; id: number }>();

  const reader =
    (follow: Follow, shelf?: string): Actor =>
    (stage) => {
      const { name: reader, record } = stage;
      const progress = { topics: (shelf === undefined ? SHELVES : [shelf]).map(topicOf), id: 0 };
      reached.set(reader, progress);
      record({ type: "typed reader", reader, topics: progress.topics });
      return follow<{ parcel: { id: string } }>(stage, {
        query: SUBSCRIBE,
        variables: () => ({ shelf, after: String(progress.id) }),
        take({ parcel: { id, ...selected } }) {
          progress.id = Number(id);
          record({ type: "typed received", reader, id: progress.id, selected: JSON.stringify(selected) });
        },
      });
    };

  return {
    // Putting types needs it.
    grants: { admin: true },
    setUp: ({ client, inTime }) => client.putTypes(typesWith("Int"), inTime()),
    actors: {
      "writer of typed events": (stage) => writer(stage, trials),
      "typed reader by graphql-ws": reader(overGraphQLWs),
      "typed reader by multipart": reader(overMultipart, "a"),
    },
    async finish(admin) {
      await trials.finish();
      const log = await readTrialLog(admin, SHELVES.map(topicOf));
      const lastOn = (topics: string[]): number => log.findLast(({ topic }) => topics.includes(topic))?.id ?? 0;
      await until(() => [...reached].filter(([, { topics, id }]) => id < lastOn(topics)).map(([name]) => name));
      admin.record({ type: "trial log", of: "types", log });
    },
  };
}

function writer(stage: Stage, trials: Trials): Promise<void> {
  const { random, record, signal } = stage;
  record({ type: "trials", of: "types" });
  let made = 0;
  let unsureUntil = 0;
  const parcel = (shelf: string, changes: object = {}) => {
    const parts = Array.from({ length: random.between(0, 2) }, (_, index) => ({ name: `part ${index}`, weight: 1.5 }));
    return { shelf, tag: `parcel ${++made}`, count: made, parts, ...changes };
  };
  type Parcel = ReturnType<typeof parcel>;
  const note = ({ tag, count, parts }: Parcel, fits: boolean | null, outcome: Outcome): void => {
    const selected = JSON.stringify({ key: tag, event: { number: count, parts: parts.map(({ name }) => ({ name })) } });
    record({ type: "typed publish", tag, fits, outcome, selected });
  };
  const publish = (...parcels: Parcel[]): Promise<Outcome> =>
    attempt(stage, PUBLISH, { inputs: parcels.map((payload) => ({ topic: topicOf(payload.shelf), payload })) });
  const untilAnswered = async (send: () => Promise<Outcome>): Promise<Outcome> => {
    let outcome = await send();
    while (outcome === "unanswered" && !signal.aborted) outcome = await sleep(200).then(send);
    return outcome;
  };

  return trials.run(stage, async (number) => {
    // This also waits for a broker that is up, so that few puts go unanswered.
    for (const event of SHELVES.map((shelf) => parcel(shelf))) {
      note(event, true, await untilAnswered(() => attempt(stage, PUBLISH_TYPED, { event, tag: event.tag })));
    }

    const size = number % 2 === 0 ? "Int" : "Boolean";
    while ((await overHttp(stage)(PUT, { sdl: typesWith(size) })) === undefined && !signal.aborted) {
      unsureUntil = performance.now() + LATE_MS;
      await sleep(200);
    }
    record({ type: "types put" });

    for (const value of [1, true]) {
      const event = parcel(random.pick(SHELVES), { size: value });
      const isSure = performance.now() > unsureUntil;
      const outcome = await publish(event);
      note(event, isSure && outcome !== "unanswered" ? (value === 1) === (size === "Int") : null, outcome);
    }

    // A misfit under either type, which takes the rest of its batch with it.
    const batch = [parcel("a"), parcel("b", MISFITS[(number - 1) % MISFITS.length])];
    const outcome = await untilAnswered(() => publish(...batch));
    for (const event of batch) note(event, false, outcome);
  });
}
