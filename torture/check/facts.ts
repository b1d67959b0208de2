import type { Entry, EntryOf, Seen } from "../history.js";

export const RULES = [
  "no confirmed publish lost",
  "order kept",
  "no silent gap",
  "no duplicate",
  "no double lease",
  "nothing redelivered after its ack",
  "each occurrence stored once",
  "suspects tried apart",
  "rate limit kept",
  "grants kept",
  "revoked tokens refused",
  "seeks exact",
  "dead letters exact",
  "latest values converge",
  "types kept",
  "each loss told",
  "nothing else broke",
  "enough happened",
] as const;

export interface Violation {
  rule: (typeof RULES)[number];
  text: string;
}

/** `line` is its place in the history. */
export type Numbered<Type extends Entry["type"]> = EntryOf<Type> & { line: number };

export interface Message extends Seen {
  topic: string;
  key: string;
  publisher: string;
}

/** A history, arranged for the rules. */
export class Facts {
  readonly entries: Numbered<Entry["type"]>[];
  readonly end: Numbered<"end"> | undefined;
  /** Each time that a broker gave anyone a message's id. */
  readonly sightings: (Seen & { line: number })[];
  /** All that was sent and then sighted, in id order. An unconfirmed publish counts once anyone has seen it. */
  readonly messages: Message[];
  readonly #byType: Map<Entry["type"], Numbered<Entry["type"]>[]>;
  readonly #sent: Map<string, Omit<Message, "id">>;

  constructor(history: readonly Entry[]) {
    const ids = new Map(history.flatMap(seenIn).map(({ id, tag }) => [tag, id]));
    this.entries = history.map((entry, index) => ({ ...withId(entry, ids), line: index + 1 }));
    this.#byType = groupBy(this.entries, ({ type }) => type);
    this.end = this.all("end")[0];
    this.sightings = this.entries.flatMap((entry) =>
      seenIn(entry).map(({ id, tag }) => ({ id, tag, line: entry.line })),
    );
    this.#sent = new Map(
      this.all("sent").flatMap(({ messages, publisher }) => messages.map((sent) => [sent.tag, { ...sent, publisher }])),
    );
    this.messages = [...new Map(this.sightings.map(({ id, tag }) => [id, tag]))]
      .flatMap(([id, tag]) => (this.#sent.has(tag) ? [{ id, ...(this.sent(tag) as Omit<Message, "id">) }] : []))
      .sort((a, b) => a.id - b.id);
  }

  all<Type extends Entry["type"]>(type: Type): Numbered<Type>[] {
    return (this.#byType.get(type)?.slice() ?? []) as Numbered<Type>[];
  }

  sent(tag: string): Omit<Message, "id"> | undefined {
    return this.#sent.get(tag);
  }

  messagesOn(topics: readonly string[]): Message[] {
    return this.messages.filter(({ topic }) => topics.includes(topic));
  }
}

/** If nobody saw the id of a received tag, its order is unknown, and no other reader is owed it. */
function withId(entry: Entry, ids: Map<string, number>): Entry {
  if (entry.type !== "received tag" || !ids.has(entry.tag)) return entry;
  return { ...entry, type: "received", id: ids.get(entry.tag) as number };
}

function seenIn(entry: Entry): Seen[] {
  if (entry.type === "confirmed") return entry.messages;
  if (entry.type === "end") return entry.log;
  return entry.type === "received" || entry.type === "leased" ? [entry] : [];
}

export function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

export function named({ id, tag }: Seen): string {
  return `${id} (${tag})`;
}
