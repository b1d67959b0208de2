import { limitExceeded } from "../../model/limits.js";
import type { Position } from "../../model/position.js";
import { type Command, noLock, type Outcome, oneByOne, refusal } from "../command.js";
import type { BookmarkRow } from "../ports/tx.js";

export interface OpenBookmarkRequest {
  row: BookmarkRow;
  maxResumeRecords: number;
}

/**
 * Returns where a subscription starts: at its stored position, or else at the row's, which is then stored. A user at
 * the limit is refused a new record, and keeps the old ones. Without tokens, one client could lock everyone out that
 * way, so there the oldest records are swept instead.
 */
export const openBookmark: Command<OpenBookmarkRequest, Position> = {
  lock: noLock,
  async run(tx, calls) {
    const stored = await tx.bookmarks(calls.map((call) => call.input.row.key));
    const rows = new Map(stored.map((row) => [row.key, row]));
    const counts = new Map<string, number>();
    const outcomes: Outcome<Position>[] = [];
    for (const { input, now } of calls) {
      const { key, user } = input.row;
      if (user !== null && !rows.has(key)) {
        const count = counts.get(user) ?? (await tx.countBookmarksOf(user, now));
        counts.set(user, count + 1);
        if (count >= input.maxResumeRecords) {
          const advice = "End subscriptions before closing their socket, or give them ids that are not UUIDs.";
          outcomes.push(
            refusal(limitExceeded(input, "maxResumeRecords", "The user has too many resume records", advice)),
          );
          continue;
        }
      }
      const position = rows.get(key)?.position ?? input.row.position;
      rows.set(key, { ...input.row, position });
      outcomes.push({ value: position });
    }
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
