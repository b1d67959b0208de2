// A trial is a short script that one actor runs again and again, whatever faults strike meanwhile.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../progress.js";
import type { Admin, Stage } from "../actor.js";
import { type Answer, dataOf, overHttp, post } from "../connections.js";
import type { Outcome } from "./entries.js";

export class Trials {
  #isLast = false;
  #hasEnded = false;

  /** The first `least` have no rest between them. Even the shortest run waits for those, and until `isEnough`. */
  constructor(
    private readonly name: string,
    private readonly pace: { least: number; restMs: number; isEnough?(): boolean },
  ) {}

  async run(stage: Stage, trial: (number: number, isLast: boolean) => Promise<unknown>): Promise<void> {
    const { least, restMs, isEnough = () => true } = this.pace;
    try {
      for (let number = 1; !stage.signal.aborted; number++) {
        const isLast = this.#isLast && number >= least && isEnough();
        await trial(number, isLast);
        if (isLast) break;
        if (number >= least && !this.#isLast) await sleep(stage.random.between(0, 2 * restMs));
      }
    } finally {
      this.#hasEnded = true;
    }
    await once(stage.signal, "abort");
  }

  /** Resolves after a last trial, which begins after this call. */
  finish(): Promise<void> {
    this.#isLast = true;
    return until(() => (this.#hasEnded ? [] : [this.name]));
  }
}

/** Sends a call over HTTP until it is answered. An earlier try may still take effect later. */
export async function insist<Data>(stage: Stage, query: string, variables: Record<string, unknown>): Promise<Data> {
  for (;;) {
    stage.signal.throwIfAborted();
    const data = await overHttp(stage)<Data>(query, variables);
    if (data !== undefined) return data;
    await sleep(200);
  }
}

/** Sends a call over HTTP once, which the broker may refuse. */
export async function attempt({ url, token }: Stage, query: string, variables: object): Promise<Outcome> {
  const answer = await post<Answer<unknown>>(`${url}/graphql`, { query, variables }, token);
  const code = answer?.errors?.[0]?.extensions?.code;
  if (code === "UNAUTHENTICATED" || code === "FORBIDDEN" || code === "BAD_USER_INPUT") return code;
  return dataOf(answer) === undefined ? "unanswered" : "accepted";
}

/** A stage for clients that end before the run does. */
export function shortStage(stage: Stage): Stage & { end(): void } {
  const ended = new AbortController();
  const end = (): void => {
    stage.signal.removeEventListener("abort", end);
    ended.abort();
  };
  stage.signal.addEventListener("abort", end);
  return { ...stage, signal: ended.signal, end };
}

export async function readTrialLog(
  { client, inTime }: Admin,
  topics: string[],
): Promise<{ id: number; tag: string; topic: string }[]> {
  const log = [];
  for await (const page of client.pages<{ tag: string }>(topics, { lastMessageId: "0", limit: 1000, ...inTime() })) {
    for (const { id, topic, payload } of page.messages) log.push({ id: Number(id), topic, tag: String(payload?.tag) });
    if (!page.hasMore) break;
  }
  return log;
}
