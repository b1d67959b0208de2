import { type KeyboardEvent, type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { patternHint } from "../../model/topics/pattern-hint.js";
import { hasWildcard, liesWithin } from "../../model/topics/topics.js";
import { useChanges } from "../api/change-notifier.js";
import { grantedName, useGrants, widestPatterns } from "../api/grants.js";
import { isPermanent } from "../api/problem.js";
import { useSession } from "../api/session.js";
import { hrefOf } from "../app/route.js";
import { formatBytes, formatCount } from "../ui/format.js";
import { Icon } from "../ui/icon.js";
import { Empty, Failed, Loading } from "../ui/states.js";
import { showHidden, Text } from "../ui/text.js";
import { VirtualList } from "../ui/virtual-list.js";
import { branchesAbove, TopicLevels, type TreeRow, treeRows } from "./topic-levels.js";

const REFRESH_MS = 5000;
const INDENT_PX = 18;

interface Props {
  /** It must not change: give the tree a key. */
  search: string;
  selected: string | undefined;
  onSelect(name: string): void;
  /** Changes when the user has changed a topic. */
  revision: number;
}

export function TopicTree({ search, selected, onSelect, revision }: Props): ReactNode {
  const { apollo } = useSession();
  const grants = useGrants();
  const [roots] = useState(() => (hasWildcard(search) ? [search] : widestPatterns(grants, "subscribe")));
  const [levels] = useState(
    () => new TopicLevels(apollo, search === "" ? undefined : hasWildcard(search) ? "" : search),
  );
  const [open, setOpen] = useState(() => new Set(roots));
  useEffect(() => setOpen((names) => new Set([...names, ...branchesAbove(selected ?? "")])), [selected]);
  const [cursorKey, setCursorKey] = useState<string>();
  const version = useChanges(levels.changes);
  // biome-ignore lint/correctness/useExhaustiveDependencies: `version` stands for what is in `levels`.
  const rows = useMemo(() => treeRows(levels, roots, (name) => open.has(name)), [levels, roots, open, version]);
  const isSelected = ({ node }: TreeRow): boolean => node !== undefined && node.name === selected;
  const cursor = rows.find(({ key }) => key === cursorKey);
  // A link can select another topic than the one that the cursor was on.
  const current = cursor && (cursor.node === undefined || isSelected(cursor)) ? cursor : rows.find(isSelected);
  const shown = useRef<readonly TreeRow[]>([]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new `revision` is a reason to read at once.
  useEffect(() => {
    function refresh(): void {
      const starts = shown.current.length > 0 ? shown.current : roots.map((parent) => ({ parent, index: 0 }));
      // A level runs one read at a time, so only its first visible row starts one.
      for (const { parent, index } of starts) {
        if (parent !== undefined && !isPermanent(levels.get(parent).problem)) levels.read(parent, index);
      }
    }
    refresh();
    const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
    return () => clearInterval(timer);
  }, [levels, roots, revision]);

  // A link can name a topic that is many pages down its level.
  useEffect(() => {
    if (selected === undefined) return;
    const stop = new AbortController();
    for (const root of roots.filter((each) => each !== selected && liesWithin(selected, each))) {
      const branches = levels.isTree(root)
        ? branchesAbove(selected).filter((each) => each !== root && liesWithin(each, root))
        : [];
      const path = [root, ...branches];
      for (const [depth, parent] of path.entries())
        levels.readThrough(parent, path[depth + 1] ?? selected, stop.signal);
    }
    return () => stop.abort();
  }, [levels, roots, selected]);

  function onShow(first: number, last: number): void {
    shown.current = rows.slice(first, last + 1);
    for (const { parent, index, node } of shown.current) {
      if (parent === undefined || node !== undefined) continue;
      if (levels.get(parent).hasMore && levels.get(parent).problem === undefined) levels.read(parent, index);
    }
  }

  function select({ key, node }: TreeRow): void {
    setCursorKey(key);
    if (node !== undefined) onSelect(node.name);
  }

  function toggle({ node, isOpen }: TreeRow): void {
    if (node === undefined || isOpen === undefined) return;
    setOpen(new Set(isOpen ? [...open].filter((name) => name !== node.name) : [...open, node.name]));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (current === undefined) return;
    const { key } = event;
    if (key === "Enter" || key === " " || key === (current.isOpen ? "ArrowLeft" : "ArrowRight")) toggle(current);
    else if (key === "ArrowLeft")
      select(rows.slice(0, rows.indexOf(current)).findLast(({ depth }) => depth < current.depth) ?? current);
    else return;
    event.preventDefault();
  }

  const top = roots.length === 1 ? levels.get(roots[0] as string) : undefined;
  if (top?.nodes.length === 0) {
    shown.current = [];
    if (top.problem !== undefined) return <Failed problem={top.problem} />;
    if (top.hasMore) return <Loading />;
    if (search !== "")
      return (
        <Empty title="No topic matches">
          {patternHint(search) ?? "Search for part of a name, or for a pattern such as orders.*.paid."}
        </Empty>
      );
    const example = grantedName(grants, "orders.created", "append", "publish");
    return (
      <Empty title="No topics yet">
        A topic appears with its first message.{" "}
        {example && <a href={hrefOf("tail", { publish: example })}>Publish one.</a>}
      </Empty>
    );
  }
  return (
    <>
      <div className="list-head topic-row" aria-hidden="true">
        <span>Name</span>
        <span className="number wide-only">Topics</span>
        <span className="number">Messages</span>
        <span className="number">Size</span>
      </div>
      <VirtualList
        role="tree"
        label="Topics"
        rows={rows}
        rowHeight={32}
        isAnchored
        selectedKey={current?.key}
        renderRow={topicRow}
        attributesOf={({ depth, isOpen }) => ({ "aria-level": depth + 1, "aria-expanded": isOpen })}
        onSelect={(row, by) => {
          select(row);
          if (by === "pointer") toggle(row);
        }}
        onKeyDown={onKeyDown}
        onShow={onShow}
      />
    </>
  );
}

function topicRow({ depth, label, node, isOpen }: TreeRow): ReactNode {
  const { totals } = node ?? {};
  return (
    <div className="topic-row">
      <span
        className="topic-label"
        style={{ paddingLeft: Math.min(depth, 12) * INDENT_PX }}
        title={showHidden(node?.name ?? label)}
      >
        {isOpen === undefined ? <span className="icon" /> : <Icon name="chevron" />}
        <Text className={node === undefined ? "muted" : isOpen === undefined ? undefined : "branch"}>{label}</Text>
        {node?.isClosed && <span className="badge">closed</span>}
      </span>
      <span className="number muted wide-only">{totals && isOpen !== undefined && formatCount(totals.topicCount)}</span>
      <span className="number">{totals && formatCount(totals.messageCount)}</span>
      <span className="number muted">{totals && formatBytes(totals.bytes)}</span>
    </div>
  );
}
