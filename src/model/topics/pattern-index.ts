import { isReserved } from "./topics.js";

interface Branch<Value> {
  value: Value | undefined;
  children: Map<string, Branch<Value>> | undefined;
}

/** A map from patterns to values that finds the patterns matching a topic without looking at the others. */
export class PatternIndex<Value> {
  readonly #root: Branch<Value> = { value: undefined, children: undefined };

  get isEmpty(): boolean {
    return this.#root.children === undefined;
  }

  get(pattern: string): Value | undefined {
    let branch: Branch<Value> | undefined = this.#root;
    for (const segment of pattern.split(".")) branch = branch?.children?.get(segment);
    return branch?.value;
  }

  set(pattern: string, value: Value): void {
    let branch = this.#root;
    for (const segment of pattern.split(".")) {
      branch.children ??= new Map();
      const child = branch.children.get(segment) ?? { value: undefined, children: undefined };
      branch.children.set(segment, child);
      branch = child;
    }
    branch.value = value;
  }

  delete(pattern: string): void {
    prune(this.#root, pattern.split("."), 0);
  }

  *values(branch = this.#root): Generator<Value> {
    if (branch.value !== undefined) yield branch.value;
    for (const child of branch.children?.values() ?? []) yield* this.values(child);
  }

  /** The most specific first: from the left, a name comes before "*", and "*" before ">". Given a pattern, finds those that cover it. */
  matching(topic: string): Value[] {
    const found: Value[] = [];
    collect(this.#root, topic.split("."), 0, !isReserved(topic), found);
    return found;
  }
}

function collect<Value>(
  branch: Branch<Value> | undefined,
  segments: string[],
  depth: number,
  wildcards: boolean,
  found: Value[],
): void {
  if (branch === undefined) return;
  const segment = segments[depth];
  if (segment === undefined) {
    if (branch.value !== undefined) found.push(branch.value);
    return;
  }
  if (segment !== "*" && segment !== ">") collect(branch.children?.get(segment), segments, depth + 1, wildcards, found);
  if (!wildcards) return;
  if (segment !== ">") collect(branch.children?.get("*"), segments, depth + 1, wildcards, found);
  collect(branch.children?.get(">"), segments, segments.length, wildcards, found);
}

function prune<Value>(branch: Branch<Value>, segments: string[], depth: number): void {
  const segment = segments[depth];
  if (segment === undefined) {
    branch.value = undefined;
    return;
  }
  const child = branch.children?.get(segment);
  if (child === undefined) return;
  prune(child, segments, depth + 1);
  if (child.value === undefined && child.children === undefined) branch.children?.delete(segment);
  if (branch.children?.size === 0) branch.children = undefined;
}
