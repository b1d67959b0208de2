/** Up to these sizes the engine's own search is quick enough, even for a text that nearly matches everywhere. */
const SHORT_TEXT_LENGTH = 4096;
const SHORT_PART_LENGTH = 250;
const FEW_PARTS = 4;

/**
 * `text.includes(part)` for all the parts of one filter. At its worst the engine takes 8 ms a MiB for each short part,
 * and seconds for a long one, so a long text is scanned once for all of them.
 */
export class TextSearch {
  readonly #parts: string[] = [];
  readonly #found = new Map<string, ReadonlySet<string>>();
  #hasLongPart = false;
  #automaton: Automaton | undefined;

  add(part: string): (text: string) => boolean {
    this.#parts.push(part);
    this.#hasLongPart ||= part.length > SHORT_PART_LENGTH;
    return (text) => {
      const isCheap = text.length <= SHORT_TEXT_LENGTH || (this.#parts.length <= FEW_PARTS && !this.#hasLongPart);
      return isCheap ? text.includes(part) : this.#partsIn(text).has(part);
    };
  }

  /** Call this after each message, so that an idle filter keeps nothing large in memory. */
  clearCache(): void {
    if (this.#automaton === undefined) return;
    this.#automaton = undefined;
    this.#found.clear();
  }

  #partsIn(text: string): ReadonlySet<string> {
    this.#automaton ??= new Automaton(this.#parts);
    const found = this.#found.get(text) ?? this.#automaton.partsIn(text);
    this.#found.set(text, found);
    return found;
  }
}

const ROOT = 0;
const CODES = 0x10000;

/** An Aho-Corasick automaton. A state is a prefix of one of the parts, and states are numbered shortest first. */
class Automaton {
  /** Each state's first transition, which for most is the only one. */
  readonly #firstCode: Int32Array;
  readonly #firstNext: Int32Array;
  /** The other transitions, by state and character. */
  readonly #branches = new Map<number, number>();
  /** The failure links: each state's longest proper suffix that is also a state. */
  readonly #fallback: Int32Array;
  readonly #ends: { part: string; state: number }[];
  #states = 1;

  constructor(parts: readonly string[]) {
    const mostStates = parts.reduce((sum, part) => sum + part.length, 1);
    this.#firstCode = new Int32Array(mostStates).fill(-1);
    this.#firstNext = new Int32Array(mostStates);
    this.#fallback = new Int32Array(mostStates);
    this.#ends = parts.map((part) => ({ part, state: ROOT })).sort((a, b) => b.part.length - a.part.length);
    for (let index = 0; index < (this.#ends[0]?.part.length ?? 0); index++) {
      for (const end of this.#ends) {
        if (index >= end.part.length) break;
        const code = end.part.charCodeAt(index);
        end.state = this.#next(end.state, code) ?? this.#addState(end.state, code);
      }
    }
  }

  partsIn(text: string): Set<string> {
    const wasReached = new Uint8Array(this.#states);
    wasReached[ROOT] = 1;
    for (let index = 0, state = ROOT; index < text.length; index++) {
      state = this.#advance(state, text.charCodeAt(index));
      wasReached[state] = 1;
    }
    for (let state = this.#states - 1; state > ROOT; state--) {
      if (wasReached[state]) wasReached[this.#fallback[state] as number] = 1;
    }
    return new Set(this.#ends.filter(({ state }) => wasReached[state]).map(({ part }) => part));
  }

  #addState(parent: number, code: number): number {
    const state = this.#states++;
    this.#fallback[state] = parent === ROOT ? ROOT : this.#advance(this.#fallback[parent] as number, code);
    if (this.#firstCode[parent] === -1) {
      this.#firstCode[parent] = code;
      this.#firstNext[parent] = state;
    } else {
      this.#branches.set(parent * CODES + code, state);
    }
    return state;
  }

  #next(state: number, code: number): number | undefined {
    return this.#firstCode[state] === code ? this.#firstNext[state] : this.#branches.get(state * CODES + code);
  }

  #advance(from: number, code: number): number {
    for (let state = from; ; state = this.#fallback[state] as number) {
      const next = this.#next(state, code);
      if (next !== undefined || state === ROOT) return next ?? ROOT;
    }
  }
}
