import { type Message, weightOf } from "../../model/message.js";

const MAX_BYTES = 8 * 1024 * 1024;

/**
 * Each recent message as rendered for each selection. Readers at the head come for a message at about the same time,
 * so emptying the cache when it is full serves as well as an LRU, and costs less on each hit.
 */
export class RenderCache<Rendered extends { readonly length: number }> {
  readonly #bySignature = new Map<string, Map<Message, Rendered>>();
  #bytes = 0;

  get(signature: string, message: Message, render: (message: Message) => Rendered): Rendered {
    return this.#bySignature.get(signature)?.get(message) ?? this.#add(signature, message, render(message));
  }

  #add(signature: string, message: Message, rendered: Rendered): Rendered {
    if (this.#bytes > MAX_BYTES) {
      this.#bySignature.clear();
      this.#bytes = 0;
    }
    let byMessage = this.#bySignature.get(signature);
    if (byMessage === undefined) {
      byMessage = new Map();
      this.#bySignature.set(signature, byMessage);
      this.#bytes += signature.length;
    }
    byMessage.set(message, rendered);
    // The message counts too, since being a key keeps it in memory.
    this.#bytes += rendered.length + weightOf(message);
    return rendered;
  }
}
