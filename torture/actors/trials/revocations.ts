// Guests, each of whom gets a token, uses it, has it revoked, and goes on trying.
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { tokenFor } from "../../tokens.js";
import { COMMON_TOPIC, TRIALS } from "../../topics.js";
import type { Group, Stage } from "../actor.js";
import { stockClient } from "../connections.js";
import { overGraphQLWs, overMultipart, overOlderProtocol, overSse } from "../stock-clients.js";
import { attempt, insist, readTrialLog, shortStage, Trials } from "./trials.js";

const TOPIC = `${TRIALS}guests`;
/** The time that the brokers have to act on a revocation. */
const PROMISED_MS = 1000;
const PUBLISH = `mutation ($topic: String!, $tag: String) {
  publish(input: { topic: $topic, payload: { tag: $tag } }) { id }
}`;
const READ = "query ($topic: String!) { history(topics: [$topic], newestFirst: true, limit: 1) { messages { id } } }";
const SUBSCRIBE = `subscription { messages(topics: ["${TOPIC}"]) { payload } }`;
const REVOKE = "mutation ($user: String, $tokenId: String) { revoke(user: $user, tokenId: $tokenId) }";
const CLIENTS = [overGraphQLWs, overSse, overMultipart, overOlderProtocol];

export function revocationTrials(): Group {
  const trials = new Trials("the revocations", { least: 2, restMs: 0 });
  return {
    grants: { admin: true },
    actors: { revoker: (stage) => revoker(stage, trials) },
    async finish(admin) {
      await trials.finish();
      admin.record({ type: "trial log", of: "revocations", log: await readTrialLog(admin, [TOPIC]) });
    },
  };
}

function revoker(admin: Stage, trials: Trials): Promise<void> {
  const { random, record } = admin;
  record({ type: "trials", of: "revocations" });
  let requests = 0;
  const announce = ({ name: token }: Stage, topic: string): string => {
    const tag = `request ${++requests}`;
    record({ type: "guest asked", token, tag, isGranted: topic === TOPIC });
    return tag;
  };
  const ask = async (guest: Stage, query: string, topic = TOPIC): Promise<boolean> => {
    const tag = announce(guest, topic);
    const outcome = await attempt(guest, query, { topic, tag });
    record({ type: "guest answered", tag, outcome });
    return outcome !== "unanswered";
  };
  const insistOn = async (guest: Stage, query: string, topic?: string): Promise<void> => {
    while (!(await ask(guest, query, topic)) && !admin.signal.aborted) await sleep(200);
  };

  let last: Connected | undefined;
  return trials.run(admin, async (number, isLast) => {
    const guest = connect(await guestOf(admin, number), number);
    if (last !== undefined) {
      last.publish(announce(last.stage, TOPIC));
      await Promise.all([ask(last.stage, PUBLISH), ask(last.stage, READ)]);
    }
    // If the last guest is still subscribed, it is sent these.
    guest.publish(announce(guest.stage, TOPIC));
    await insistOn(guest.stage, PUBLISH);
    await insistOn(guest.stage, random.pick([PUBLISH, READ]), COMMON_TOPIC);
    if (number > 1) await insistOn(await guestOf(admin, random.between(1, number - 1)), PUBLISH);
    if (isLast) return;

    const token = guest.stage.name;
    guest.expectRefusals();
    record({ type: "revoking", token });
    await insist(admin, REVOKE, hasOwnUser(number) ? { user: token } : { tokenId: token });
    await sleep(PROMISED_MS + 1);
    record({ type: "revoked", token });
    last?.stage.end();
    last = guest;
  });
}

/** The others share a user, whose other tokens must go on working. */
function hasOwnUser(number: number): boolean {
  return number % 3 === 0;
}

async function guestOf(admin: Stage, number: number): Promise<Stage> {
  const name = `guest ${number}`;
  const grants = { append: [TOPIC], subscribe: [TOPIC] };
  return { ...admin, name, token: await tokenFor(hasOwnUser(number) ? name : "guest", grants, name) };
}

interface Connected {
  stage: ReturnType<typeof shortStage>;
  /** On a socket that stays open. Nobody waits for it, since graphql-ws tries a refused token for ever. */
  publish(tag: string): void;
  expectRefusals(): void;
}

function connect(guest: Stage, number: number): Connected {
  const { name: token, record } = guest;
  const stage = shortStage(guest);
  let mayBeRefused = false;
  const error = (cause: unknown): void => {
    if (!mayBeRefused) record({ type: "problem", text: `${token} failed: ${inspect(cause)}` });
  };
  const take = ({ messages }: { messages: { payload: { tag: string } } }): void =>
    record({ type: "guest received", token, tag: messages.payload.tag });
  CLIENTS[number % CLIENTS.length]?.(stage, { query: SUBSCRIBE, variables: () => ({}), take }).catch(error);

  const client = stockClient(stage);
  const sink = { error, complete: () => undefined };
  client.subscribe<Parameters<typeof take>[0]>(
    { query: SUBSCRIBE },
    { ...sink, next: ({ data }) => data && take(data) },
  );
  return {
    stage,
    publish(tag) {
      client.subscribe(
        { query: PUBLISH, variables: { topic: TOPIC, tag } },
        { ...sink, next: ({ data }) => data && record({ type: "guest answered", tag, outcome: "accepted" }) },
      );
    },
    expectRefusals() {
      mayBeRefused = true;
    },
  };
}
