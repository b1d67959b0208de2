import { badInput, quote } from "../../model/errors.js";
import { CONSUMER, documentFor, HAS_POSITION, POLICY, TOPIC } from "../fields.js";
import type { Session } from "../session.js";
import { Batcher, isBatchTooLarge } from "../sizes.js";
import type { CallOptions, Duration, Instant } from "../types.js";
import * as configs from "./config.js";
import { inspect, readDeadLetters, readPending, searchArguments } from "./jobs.js";
import type * as Types from "./types.js";

const NAME = { name: "String!" };
const BY_NAME = { first: "Int", after: "String" };
const LETTERS = { consumer: "String!", messageIds: "[ID!]" };
const REVOKED = { user: "String", tokenId: "String" };

const OPTIONAL_CONSUMER_FIELDS: Record<Types.OptionalConsumerField, string> = {
  rateLimit: "rateLimit { count per }",
  paused: "paused",
  oldestPendingAt: "oldestPendingAt",
};

interface LetterOptions extends CallOptions, Types.DeadLetterSearch {
  /** Default: all of them. */
  messageIds?: readonly string[];
}

/**
 * The calls that manage a broker. Reads, puts and `closeTopic` are retried. Deletions, seeks and the like could undo
 * later work if repeated, so they fail with UNAVAILABLE if the connection breaks before their answer.
 */
export class Admin {
  constructor(protected readonly session: Session) {}

  consumer(name: string, { signal, include }: Types.ConsumerOptions = {}): Promise<Types.Consumer | null> {
    return this.session.repeatable(documentFor("query", "consumer", NAME, consumerFields(include)), { name }, signal);
  }

  consumers({ signal, include, ...page }: Types.ListOptions & Types.ConsumerOptions = {}): Promise<Types.Consumer[]> {
    return this.session.page(
      documentFor("query", "consumers", BY_NAME, consumerFields(include)),
      page,
      "first",
      signal,
    );
  }

  /** Creates a consumer, or changes the settings given and keeps the rest. */
  putConsumer(
    input: Types.ConsumerInput,
    { signal, include = [] }: Types.ConsumerOptions = {},
  ): Promise<Types.Consumer> {
    const setsEither = input.rateLimit !== undefined || input.paused !== undefined;
    const fields = consumerFields(setsEither ? [...include, "rateLimit", "paused"] : include);
    const query = documentFor("mutation", "putConsumer", { input: "ConsumerInput!" }, fields);
    return this.session.change("repeatable", query, { input }, signal);
  }

  deleteConsumer(name: string, { signal }: CallOptions = {}): Promise<boolean> {
    return this.session.change("once", documentFor("mutation", "deleteConsumer", NAME), { name }, signal);
  }

  /** Whether this log gave the position. `seekConsumer` takes others too, so ask first about an id that was typed. */
  hasPosition(lastMessageId: string, { signal }: CallOptions = {}): Promise<boolean> {
    return this.session.repeatable(HAS_POSITION, { lastMessageId }, signal);
  }

  seekConsumer(
    name: string,
    { signal, ...to }: CallOptions & { lastMessageId?: string; since?: Instant },
  ): Promise<Types.Consumer> {
    const query = documentFor(
      "mutation",
      "seekConsumer",
      { ...NAME, lastMessageId: "ID", since: "DateTime" },
      CONSUMER,
    );
    return this.session.change("once", query, { ...to, name }, signal);
  }

  /** A page of what the consumer has leased or waiting, in order of id. */
  pending<Payload = unknown>(name: string, page: Types.ListOptions = {}): Promise<Types.PendingJob<Payload>[]> {
    return readPending(this.session, name, page);
  }

  /** A message, and where it stands with each consumer of its topic that the caller may use. Null if there is none. */
  inspect<Payload = unknown>(id: string, options: CallOptions = {}): Promise<Types.Inspection<Payload> | null> {
    return inspect(this.session, id, options);
  }

  deadLetters<Payload = unknown>(
    name: string,
    options: Types.ListOptions & Types.DeadLetterSearch = {},
  ): Promise<Types.DeadLetter<Payload>[]> {
    return readDeadLetters(this.session, name, options);
  }

  /** Retries dead letters, and gives their number. */
  redrive(consumer: string, options: LetterOptions = {}): Promise<number> {
    return this.#clearLetters("redrive", consumer, options);
  }

  discardDeadLetters(consumer: string, options: LetterOptions = {}): Promise<number> {
    return this.#clearLetters("discardDeadLetters", consumer, options);
  }

  /** All the ids go in one call if they fit, so that a mistaken one fails it whole. */
  async #clearLetters(
    field: string,
    consumer: string,
    { signal, messageIds, ...search }: LetterOptions,
  ): Promise<number> {
    const query = documentFor("mutation", field, { ...LETTERS, ...searchArguments(search) });
    const clear = (ids: readonly string[] | undefined): Promise<number> =>
      this.session.once(query, { ...search, consumer, messageIds: ids }, signal);
    try {
      return await clear(messageIds);
    } catch (error) {
      if (messageIds == null || !isBatchTooLarge(error)) throw error;
      const counts = await new Batcher().send(messageIds, async (ids) => [await clear(ids)]);
      return counts.reduce((sum, count) => sum + count, 0);
    }
  }

  topic(name: string, { signal }: CallOptions = {}): Promise<Types.Topic | null> {
    return this.session.repeatable(documentFor("query", "topic", NAME, TOPIC), { name }, signal);
  }

  topics({ signal, ...page }: Types.ListOptions & { pattern?: string; closed?: boolean } = {}): Promise<Types.Topic[]> {
    const query = documentFor("query", "topics", { ...BY_NAME, pattern: "String", closed: "Boolean" }, TOPIC);
    return this.session.page(query, page, "first", signal);
  }

  closeTopic(name: string, { signal }: CallOptions = {}): Promise<Types.Topic> {
    return this.session.change(
      "repeatable",
      documentFor("mutation", "closeTopic", NAME, TOPIC),
      { name },
      signal,
      name,
    );
  }

  deleteTopic(name: string, { signal }: CallOptions = {}): Promise<boolean> {
    return this.session.change("once", documentFor("mutation", "deleteTopic", NAME), { name }, signal, name);
  }

  deleteMessage(id: string, { signal }: CallOptions = {}): Promise<boolean> {
    return this.session.once(documentFor("mutation", "deleteMessage", { id: "ID!" }), { id }, signal);
  }

  /** Makes every broker ask the application again about a user: on what overlaps `topic`, or on everything. */
  async reauthorize(user: string, topic?: string | null, { signal }: CallOptions = {}): Promise<void> {
    const query = documentFor("mutation", "reauthorize", { user: "String!", topic: "String" });
    await this.session.repeatable(query, { user, topic }, signal);
  }

  /**
   * Makes every broker refuse a user's tokens issued until now, or one token, and close their connections. A token that
   * is issued after this resolves is accepted. Without `keepFor`, the revocation is kept until it is lifted.
   */
  async revoke(target: Types.RevocationTarget, options: CallOptions & { keepFor?: Duration } = {}): Promise<void> {
    const query = documentFor("mutation", "revoke", { ...REVOKED, keepFor: "Duration" });
    await this.session.repeatable(query, { keepFor: options.keepFor, ...target }, options.signal);
  }

  /** False if there was none. */
  liftRevocation(target: Types.RevocationTarget, { signal }: CallOptions = {}): Promise<boolean> {
    return this.session.once(documentFor("mutation", "liftRevocation", REVOKED), target, signal);
  }

  revocations({ signal, ...page }: Types.ListOptions = {}): Promise<Types.Revocation[]> {
    const fields = "id user tokenId revokedAt revokedBy expiresAt";
    const query = documentFor("query", "revocations", { first: "Int", after: "ID" }, fields);
    return this.session.page(query, page, "first", signal);
  }

  policies({ signal, include }: Types.PolicyOptions = {}): Promise<Types.Policy[]> {
    return this.session.repeatable(documentFor("query", "policies", {}, policyFields(include)), {}, signal);
  }

  /** Creates a policy, or changes the settings given and keeps the rest. */
  putPolicy(input: Types.PolicyInput, { signal, include }: Types.PolicyOptions = {}): Promise<Types.Policy> {
    const fields = policyFields(input.requireOwner === undefined ? include : ["requireOwner"]);
    const query = documentFor("mutation", "putPolicy", { input: "PolicyInput!" }, fields);
    return this.session.change("repeatable", query, { input }, signal);
  }

  deletePolicy(pattern: string, { signal }: CallOptions = {}): Promise<boolean> {
    const query = documentFor("mutation", "deletePolicy", { pattern: "String!" });
    return this.session.change("once", query, { pattern }, signal);
  }

  /** The types that topics have been given. */
  types({ signal }: CallOptions = {}): Promise<Types.StoredTypes> {
    const fields = "sdl topics { name topic pattern key strict subscription mutation }";
    return this.session.repeatable(documentFor("query", "types", {}, fields), {}, signal);
  }

  /** Replaces the types of all topics with those of `sdl`. A breaking change fails with CONFLICT, unless forced. */
  putTypes(sdl: string, { signal, force }: Types.PutTypesOptions = {}): Promise<Types.PutTypesResult> {
    const query = documentFor("mutation", "putTypes", { sdl: "String!", force: "Boolean" }, "changed breakingChanges");
    return this.session.change("repeatable", query, { sdl, force }, signal);
  }

  /** Makes types, policies, consumers and schedules be what `config` says. With a mistake in it, nothing changes. */
  apply(config: configs.Config, options: configs.ApplyOptions = {}): Promise<configs.ApplyResult> {
    return configs.apply(this.session, config, options);
  }

  /** The present state, as `apply` takes it. A number that a double would change is a `RawJson`. */
  exportConfig(options: configs.ExportOptions = {}): Promise<configs.Config> {
    return configs.exportConfig(this.session, options);
  }

  connections({ signal, ...page }: Types.ListOptions = {}): Promise<Types.ConnectedClient[]> {
    const fields = "id user transport connectedAt topics consumers";
    const query = documentFor("query", "connections", { first: "Int", after: "ID" }, fields);
    return this.session.page(query, page, "first", signal);
  }
}

function policyFields(include: Types.PolicyOptions["include"]): string {
  return include?.includes("requireOwner") ? `${POLICY} requireOwner` : POLICY;
}

function consumerFields(include: readonly Types.OptionalConsumerField[] = []): string {
  const extra = [...new Set(include)].map((name) => {
    if (Object.hasOwn(OPTIONAL_CONSUMER_FIELDS, name)) return OPTIONAL_CONSUMER_FIELDS[name];
    throw badInput(`include has ${quote(name)}. Give any of ${Object.keys(OPTIONAL_CONSUMER_FIELDS).join(", ")}.`);
  });
  return [CONSUMER, ...extra].join(" ");
}
