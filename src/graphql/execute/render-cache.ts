import { type Message, weightOf } from "../../model/message.js";
import { cacheSize } from "../../runtime/memory-limit.js";
import { ParsedPayloads } from "../event-types/parsed-payloads.js";

const MAX_BYTES = 8 * 1024 * 1024;

/**
 * Recent messages as they were rendered for each selection or format. Readers at the head ask for a message at about
 * the same time, so emptying the cache when it is full serves as well as an LRU, and costs less on each hit.
 */
export class RenderCache {
  readonly payloads = new ParsedPayloads();
  readonly #bySignature = new Map<string, Map<Message, string | Buffer>>();
  readonly #maxBytes = cacheSize(MAX_BYTES);
  #bytes = 0;
  #lastList: { signature: string; messages: readonly Message[]; texts: (string | Buffer)[] } | undefined;

  /** Callers that pass the same `signature` must render a message alike. */
  get<Text extends string | Buffer>(signature: string, message: Message, render: (message: Message) => Text): Text {
    const cached = this.#bySignature.get(signature)?.get(message) as Text | undefined;
    return cached ?? this.#add(signature, message, render(message));
  }

  /** For text that turns out not to stand alone. */
  forget(signature: string, message: Message): void {
    this.#bySignature.get(signature)?.delete(message);
  }

  /** Like `get` for each. Readers that ask for the same messages in turn get the same list, which must not be changed. */
  getAll<Text extends string | Buffer>(
    signature: string,
    messages: readonly Message[],
    render: (message: Message) => Text,
  ): Text[] {
    const last = this.#lastList;
    if (last?.signature === signature && isSameList(last.messages, messages)) return last.texts as Text[];
    const texts = messages.map((message) => this.get(signature, message, render));
    this.#lastList = { signature, messages, texts };
    return texts;
  }

  #add<Text extends string | Buffer>(signature: string, message: Message, text: Text): Text {
    if (this.#bytes > this.#maxBytes) {
      this.#bySignature.clear();
      this.#bytes = 0;
    }
    let byMessage = this.#bySignature.get(signature);
    if (byMessage === undefined) {
      byMessage = new Map();
      this.#bySignature.set(signature, byMessage);
      this.#bytes += signature.length;
    }
    byMessage.set(message, text);
    // The message counts too, since being a key keeps it in memory.
    this.#bytes += text.length + weightOf(message);
    return text;
  }
}

function isSameList(one: readonly Message[], other: readonly Message[]): boolean {
  return one.length === other.length && one.every((message, index) => message === other[index]);
}
