// A stock client sends an unanswered mutation again after a reconnect, under the same operation id. Each answer is
// stored with its messages and kept until the client has confirmed it, so that a repeat gets the first answer.
import { type Command, logLock, noLock, oneByOne } from "../command.js";
import type { Tx } from "../ports/tx.js";
import type { AnswerGroup, PublishAnswer } from "../ports/unconfirmed-rows.js";
import type { Draft } from "./draft.js";
import type { ProducerCall } from "./producers.js";

export interface PublishRequest {
  drafts: readonly Draft[];
  /** Set if a repeat of this publish is to be recognised. Then at least one draft has no idempotency key. */
  origin: Origin | null;
  /** Set if its messages are numbered. Then it has no `origin`. */
  producer?: ProducerCall;
  /** For keys that types take from fields. A schedule has none, since its key was measured when it was put. */
  maxKeyBytes?: number;
  /** A schedule has none, since it must stay due and not be refused. */
  maxLogBytes?: number;
}

export interface Origin {
  /** The operation's id, and which of its fields this is. It has no space. */
  field: string;
  /** Unique among the connections of all brokers, past and present. */
  connection: string;
  user: string | null;
  /** This connection has had its answer to a repeat under this id, so it is now using the id for something new. */
  isReused: boolean;
}

/** The answers that a group of publishes may be repeats of, and those that it adds. */
export class Repeats {
  readonly #known = new Map<string, { group: AnswerGroup; answer: PublishAnswer }>();
  /** By connection. */
  readonly #added = new Map<string, AnswerGroup>();

  private constructor(
    private readonly keys: readonly (string | null)[],
    /** For traced publishes: the key that an earlier version stored, which covers the trace too. */
    private readonly olderKeys: readonly (string | null)[],
    /** Only then can an original and its repeat both be among the requests. */
    private readonly hasManyConnections: boolean,
  ) {}

  /** Its methods take the index of one of these requests. */
  static async load(tx: Tx, requests: readonly PublishRequest[]): Promise<Repeats> {
    const one = requests.find(({ origin }) => origin !== null)?.origin?.connection;
    const repeats = new Repeats(
      requests.map(
        ({ drafts, origin }) => origin && keyOf(tx, origin, drafts.some(isTraced) ? drafts.map(withoutTrace) : drafts),
      ),
      requests.map(({ drafts, origin }) => (origin && drafts.some(isTraced) ? keyOf(tx, origin, drafts) : null)),
      requests.some(({ origin }) => origin !== null && origin.connection !== one),
    );
    const keys = [...repeats.keys, ...repeats.olderKeys].filter((key) => key !== null);
    const groups = keys.length === 0 ? [] : await tx.answerGroups(keys);
    for (const group of groups.sort((a, b) => a.id - b.id)) {
      for (const [index, key] of group.keys.entries())
        repeats.#known.set(key, { group, answer: group.answers[index] as PublishAnswer });
    }
    return repeats;
  }

  /** The answer that the same user was given for the same publish, on another connection. */
  firstAnswer(index: number, { connection, user, isReused }: Origin): PublishAnswer | undefined {
    if (isReused) return undefined;
    const known = this.#known.get(this.keys[index] as string) ?? this.#known.get(this.olderKeys[index] as string);
    return known?.group.user === user && known.group.connection !== connection ? known.answer : undefined;
  }

  /** Takes an answer that has a new message, and returns the id of its group. */
  remember(index: number, { connection, user }: Origin, answer: PublishAnswer): number {
    const key = this.keys[index] as string;
    let group = this.#added.get(connection);
    if (group === undefined) {
      const createdAt = answer.createdAt - (answer.aheadMs ?? 0);
      group = { id: answer.after + 1, createdAt, connection, user, keys: [], answers: [] };
      this.#added.set(connection, group);
    }
    group.keys.push(key);
    group.answers.push(answer);
    if (this.hasManyConnections) this.#known.set(key, { group, answer });
    return group.id;
  }

  async save(tx: Tx): Promise<void> {
    if (this.#added.size > 0) await tx.saveAnswerGroups([...this.#added.values()]);
  }
}

/**
 * The random operation id is what makes a key unique. The checksum only guards against a client that uses one id for
 * different messages, so it need not be a cryptographic hash, which costs several times as much. Keys are stored, so
 * changing this would hide the answers that were given before an upgrade.
 */
function keyOf(tx: Tx, { field, user }: Origin, drafts: readonly Draft[]): string {
  let checksum = 0;
  for (const draft of drafts)
    checksum = tx.crc32(draft.payloadText, (31 * checksum + checksumBesidePayload(tx, draft, user)) >>> 0);
  return `${field}:${checksum >> 0}`;
}

function isTraced({ headersText }: Draft): boolean {
  return headersText.includes('"traceparent"');
}

/** A client that traces each try gives a repeat another trace than its original. */
function withoutTrace(draft: Draft): Draft {
  const { traceparent: _, tracestate: __, ...others } = JSON.parse(draft.headersText);
  return { ...draft, headersText: JSON.stringify(others) };
}

/** A run of messages mostly differs only in its payloads, and comparing is much quicker than a new checksum. */
let last: { values: unknown[]; checksum: number } = { values: [], checksum: 0 };

function checksumBesidePayload(tx: Tx, draft: Draft, user: string | null): number {
  const { topic, key, contentType, headersText, owner, closesTopic, ttlMs, dedupeDigest, expectedLastId } = draft;
  const values = [user, topic, key, contentType, headersText, owner, closesTopic, ttlMs, dedupeDigest, expectedLastId];
  if (values.some((value, index) => value !== last.values[index]))
    last = { values, checksum: tx.crc32(JSON.stringify(values), 0) };
  return last.checksum;
}

/** The first answer, if this is a repeat. For a publish that could not be stored now, but may have been before. */
export const findFirstAnswer: Command<{ drafts: readonly Draft[]; origin: Origin }, PublishAnswer | undefined> = {
  lock: logLock,
  async run(tx, calls) {
    const requests = calls.map(({ input }) => input);
    const repeats = await Repeats.load(tx, requests);
    return requests.map(({ origin }, index) => ({ value: repeats.firstAnswer(index, origin) }));
  },
};

export const forgetAnswers: Command<readonly number[], void> = oneByOne(logLock, (tx, groupIds) =>
  tx.deleteAnswerGroups(groupIds),
);

/**
 * The oldest groups, of about `limit` answers, that have expired or are beyond the newest `keep` answers. It takes no
 * lock, since counting can take a while and must not hold up publishes.
 */
export const findStaleAnswers: Command<{ maxAgeMs: number; keep: number; limit: number }, number[]> = oneByOne(
  noLock,
  async (tx, { maxAgeMs, keep, limit }, now) => {
    // Counted last, so that what another broker deletes meanwhile makes this step delete less, and never more.
    const [oldest, count] = await Promise.all([tx.oldestAnswerGroups(limit), tx.countAnswers()]);
    const ids: number[] = [];
    let taken = 0;
    for (const { id, createdAt, answerCount } of oldest) {
      if (taken >= limit || (createdAt + maxAgeMs > now && count - taken <= keep)) break;
      ids.push(id);
      taken += answerCount;
    }
    return ids;
  },
);
