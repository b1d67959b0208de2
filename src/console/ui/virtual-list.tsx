import { type KeyboardEvent, type ReactNode, useEffect, useId, useLayoutEffect, useRef, useState } from "react";

const OVERSCAN_ROWS = 6;

interface Props<Row> {
  role: "listbox" | "tree";
  label: string;
  rows: readonly Row[];
  rowHeight: number;
  selectedKey: string | undefined;
  /** Where the rows begin to show. */
  startsAtEnd?: boolean;
  /** Whether the view stays on its rows when others come in above. If not, it stays at the top. */
  isAnchored: boolean;
  /** Whether a row that is selected from outside, as by a link, is scrolled into view. */
  revealsSelected?: boolean;
  renderRow(row: Row): ReactNode;
  attributesOf?(row: Row): object;
  onSelect(row: Row, by: "pointer" | "keyboard"): void;
  onKeyDown?(event: KeyboardEvent): void;
  /** Called after each change in what is on show, with the indexes of the first and last row. */
  onShow(first: number, last: number): void;
  onLeaveTop?(): void;
}

/** Rows of one height, of which only those in view are in the page. It is one tab stop, and arrows move through it. */
export function VirtualList<Row extends { key: string }>(props: Props<Row>): ReactNode {
  const { rows, rowHeight, selectedKey, isAnchored, onShow } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const [height, setHeight] = useState(0);
  const drawn = useRef<readonly Row[]>(undefined);

  useLayoutEffect(() => {
    const element = scroller.current as HTMLDivElement;
    const observer = new ResizeObserver(() => setHeight(element.clientHeight));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const element = scroller.current as HTMLDivElement;
    if (drawn.current === undefined && props.startsAtEnd) element.scrollTop = element.scrollHeight;
    else if (isAnchored && drawn.current !== undefined && drawn.current !== rows) {
      const shift = shiftBetween(drawn.current, rows, Math.floor(element.scrollTop / rowHeight));
      if (shift !== 0) element.scrollTop += shift * rowHeight;
    }
    drawn.current = rows;
    setTop(element.scrollTop);
  }, [rows, rowHeight, isAnchored, props.startsAtEnd]);

  useLayoutEffect(() => {
    if (!isAnchored) scroller.current?.scrollTo(0, 0);
  }, [isAnchored]);

  const first = Math.floor(top / rowHeight);
  const last = Math.min(rows.length, Math.ceil((top + height) / rowHeight)) - 1;
  useEffect(() => {
    // In the render before an anchored view has been moved, `top` is of the rows that were there before.
    if (height > 0 && scroller.current?.scrollTop === top) onShow(first, last);
  });

  const selected = rows.findIndex(({ key }) => key === selectedKey);

  function reveal(index: number): void {
    const element = scroller.current as HTMLDivElement;
    element.scrollTop = Math.min(index * rowHeight, Math.max(element.scrollTop, (index + 1) * rowHeight - height));
  }

  const revealedKey = useRef<string>(undefined);
  useLayoutEffect(() => {
    if (!props.revealsSelected || selected === -1 || height === 0 || revealedKey.current === selectedKey) return;
    revealedKey.current = selectedKey;
    reveal(selected);
  });

  function move(event: KeyboardEvent): void {
    const page = Math.max(1, last - first - 1);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
    const step = steps[event.key as keyof typeof steps] as number | undefined;
    if (step === undefined) {
      props.onKeyDown?.(event);
      return;
    }
    event.preventDefault();
    const wanted = selected === -1 && Math.abs(step) === 1 ? first : selected + step;
    const index = Math.max(0, Math.min(rows.length - 1, wanted));
    reveal(index);
    if (rows[index] !== undefined) props.onSelect(rows[index], "keyboard");
  }

  const start = Math.max(0, first - OVERSCAN_ROWS);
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
        setTop(scrollTop);
      }}
    >
      <div style={{ height: rows.length * rowHeight, paddingTop: start * rowHeight }}>
        {rows.slice(start, last + 1 + OVERSCAN_ROWS).map((row, offset) => (
          <div
            key={row.key}
            id={`${id}-${start + offset}`}
            className="row"
            style={{ height: rowHeight }}
            {...{
              role: roles.row,
              "aria-selected": row.key === selectedKey,
              // Not on a click, by when a live row may have moved from under the pointer.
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

/** By how many places the rows at `index` have moved. The first of them may be gone, so a few are tried. */
function shiftBetween(before: readonly { key: string }[], after: readonly { key: string }[], index: number): number {
  for (const [offset, { key }] of before.slice(index, index + OVERSCAN_ROWS).entries()) {
    const now = after.findIndex((row) => row.key === key);
    if (now !== -1) return now - index - offset;
  }
  return 0;
}
