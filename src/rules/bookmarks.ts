import type { Position } from "../model/position.js";
import { type Command, noLock, oneByOne } from "./command.js";
import type { BookmarkRow } from "./tx.js";

/** Returns where a subscription starts: at its stored position, or else at `position`, which is then stored. */
export const openBookmark: Command<BookmarkRow, Position> = {
  lock: noLock,
  async run(tx, calls) {
    const stored = await tx.bookmarks(calls.map((call) => call.input.key));
    const rows = new Map(stored.map((row) => [row.key, row]));
    const outcomes = calls.map(({ input }) => {
      const position = rows.get(input.key)?.position ?? input.position;
      rows.set(input.key, { ...input, position });
      return { value: position };
    });
    await tx.saveBookmarks([...rows.values()]);
    return outcomes;
  },
};

export const saveBookmarks: Command<readonly BookmarkRow[], void> = oneByOne(noLock, (tx, rows) =>
  tx.saveBookmarks(rows),
);

export const dropBookmarks: Command<readonly string[], void> = oneByOne(noLock, (tx, keys) => tx.deleteBookmarks(keys));

/** One step of cleanup. Returns whether there may be more to do. */
export const sweepBookmarks: Command<{ keepPerUser: number; limit: number }, boolean> = oneByOne(
  noLock,
  async (tx, { keepPerUser, limit }, now) =>
    (await tx.deleteExpiredBookmarks(now, limit)) === limit ||
    (await tx.deleteSurplusBookmarks(keepPerUser, limit)) === limit,
);
