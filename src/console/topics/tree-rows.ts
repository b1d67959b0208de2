import { hasWildcard, isBranch, literalPrefixOf } from "../../model/topics/topics.js";
import type { TopicLevels, TopicNode } from "./topic-levels.js";

export interface TreeRow {
  key: string;
  depth: number;
  label: string;
  /** The pattern that it was read under, and its index there. The roots of a narrow token have none. */
  parent?: string;
  index: number;
  /** Absent in a row that stands for what is not read yet, or says why nothing is there. */
  node?: TopicNode;
  isOpen?: boolean;
}

/** What shows of the tree, from top to bottom. A single root is left out. */
export function treeRows(levels: TopicLevels, roots: readonly string[], isOpen: (name: string) => boolean): TreeRow[] {
  const rows: TreeRow[] = [];

  function addLevel(parent: string, depth: number, path: string): void {
    const { nodes, hasMore, problem } = levels.get(parent);
    const prefix = depth > 0 && levels.isTree(parent) ? literalPrefixOf(parent) : "";
    for (const [index, node] of nodes.entries()) {
      const label = (isBranch(node.name) ? node.name.slice(0, -2) : node.name).slice(prefix.length);
      const row = { key: path + node.name, depth, label, parent, index, node };
      rows.push(hasWildcard(node.name) ? { ...row, isOpen: isOpen(node.name) } : row);
      if (hasWildcard(node.name) && isOpen(node.name)) addLevel(node.name, depth + 1, path);
    }
    const label = problem?.message ?? (hasMore ? "Loading…" : nodes.length === 0 ? "No topics" : undefined);
    if (label !== undefined) rows.push({ key: `${path}${parent} end`, depth, label, parent, index: nodes.length });
  }

  for (const [index, name] of roots.entries()) {
    if (roots.length > 1)
      rows.push({ key: name, depth: 0, label: name, index, node: { name, isClosed: false }, isOpen: isOpen(name) });
    // Grants may overlap, and then a topic shows twice.
    if (roots.length === 1) addLevel(name, 0, "");
    else if (isOpen(name)) addLevel(name, 1, `${name} `);
  }
  return rows;
}

/** The branches above a topic or a branch. */
export function branchesAbove(name: string): string[] {
  const segments = name.split(".").slice(0, -1);
  return segments.map((_, index) => `${segments.slice(0, index + 1).join(".")}.>`).filter((each) => each !== name);
}
