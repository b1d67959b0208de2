import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useCallback, useEffect, useId, useLayoutEffect, useRef } from "react";

const OVERSCAN_ROWS = 6;

interface Props<Row> {
  role: "listbox" | "tree";
  label: string;
  rows: readonly Row[];
  rowHeight: number;
  /** Its row is scrolled into view, also when it is selected from outside, as by a link. */
  selectedKey: string | undefined;
  /** Whether it opens scrolled to its last row. */
  startsAtEnd?: boolean;
  /** Whether the view stays on its rows when others come in above. If not, it stays at the top. */
  isAnchored: boolean;
  renderRow(row: Row): ReactNode;
  attributesOf?(row: Row): object;
  onSelect(row: Row, by: "pointer" | "keyboard"): void;
  onKeyDown(event: KeyboardEvent): void;
  /** Called after each change in what is in view, with the indexes of the first and last row. */
  onShow(first: number, last: number): void;
  onLeaveTop?(): void;
}

/** Rows of one height, of which only those in view are in the page. It is one tab stop, and arrows move through it. */
export function VirtualList<Row extends { key: string }>(props: Props<Row>): ReactNode {
  const { rows, rowHeight, selectedKey, isAnchored, onShow } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => (rows[index] as Row).key, [rows]),
    estimateSize: () => rowHeight,
    overscan: OVERSCAN_ROWS,
    // "end" is the library's mode that keeps the rows in view still when others are added above them.
    anchorTo: isAnchored ? "end" : "start",
  });
  const items = virtualizer.getVirtualItems();
  const { startIndex: first = 0, endIndex: last = -1 } = virtualizer.range ?? {};
  const selected = rows.findIndex(({ key }) => key === selectedKey);

  const startsAtEnd = useRef(props.startsAtEnd);
  useLayoutEffect(() => {
    if (startsAtEnd.current) virtualizer.scrollToEnd();
  }, [virtualizer]);

  useLayoutEffect(() => {
    if (!isAnchored) virtualizer.scrollToOffset(0);
  }, [isAnchored, virtualizer]);

  useEffect(() => {
    // Until the library has seen the event of a scroll, its range is of the rows that were in view before.
    const isCurrent = Math.abs((scroller.current?.scrollTop ?? 0) - (virtualizer.scrollOffset ?? 0)) < rowHeight;
    if (last >= first && isCurrent) onShow(first, last);
  });

  const revealedKey = useRef<string>(undefined);
  useLayoutEffect(() => {
    if (selected === -1 || last < first || revealedKey.current === selectedKey) return;
    revealedKey.current = selectedKey;
    if (selected < first || selected > last) virtualizer.scrollToIndex(selected, { align: "center" });
  });

  function move(event: KeyboardEvent): void {
    const page = Math.max(1, last - first - 1);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
    const step = steps[event.key as keyof typeof steps] as number | undefined;
    if (step === undefined) {
      props.onKeyDown(event);
      return;
    }
    event.preventDefault();
    const wanted = selected === -1 && Math.abs(step) === 1 ? first : selected + step;
    const index = Math.max(0, Math.min(rows.length - 1, wanted));
    virtualizer.scrollToIndex(index);
    revealedKey.current = rows[index]?.key;
    if (rows[index] !== undefined) props.onSelect(rows[index], "keyboard");
  }

  const start = items[0]?.index ?? 0;
  const roles = {
    list: { role: props.role, "aria-label": props.label, tabIndex: 0, onKeyDown: move },
    row: props.role === "tree" ? "treeitem" : "option",
  };
  return (
    <div
      ref={scroller}
      className="virtual-list"
      {...roles.list}
      {...(selected !== -1 && { "aria-activedescendant": `${id}-${selected}` })}
      onScroll={({ currentTarget: { scrollTop } }) => {
        if (!isAnchored && scrollTop > 0) props.onLeaveTop?.();
      }}
    >
      <div style={{ height: virtualizer.getTotalSize(), paddingTop: items[0]?.start }}>
        {rows.slice(start, start + items.length).map((row, offset) => (
          <div
            key={row.key}
            id={`${id}-${start + offset}`}
            className="row"
            style={{ height: rowHeight }}
            {...{
              role: roles.row,
              "aria-selected": row.key === selectedKey,
              // Not onClick: by the time the button is released, a live row may have moved from under the pointer.
              onMouseDown: ({ button }: { button: number }) => button === 0 && props.onSelect(row, "pointer"),
              ...props.attributesOf?.(row),
            }}
          >
            {props.renderRow(row)}
          </div>
        ))}
      </div>
    </div>
  );
}
