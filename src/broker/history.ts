import { badInput } from "../model/errors.js";
import { OLDEST } from "../model/position.js";
import { type SelectionInput, toSelection } from "../model/selection.js";
import type { Log } from "./log.js";
import { checkLimit, checkWait, type Page, PageBuilder, type PageSize } from "./page.js";
import type { Runtime, WaitingCaller } from "./runtime.js";
import { Tail, type TailOptions } from "./tail.js";

/** What every reader of the log may ask for. Times are epoch milliseconds. */
export interface ReadRequest extends SelectionInput {
  lastMessageId?: string | null;
  since?: number | null;
  until?: number | null;
}

export interface HistoryRequest extends ReadRequest {
  before?: string | null;
  newestFirst: boolean;
  limit: number;
  waitMs: number;
}

export async function readHistory(
  runtime: Runtime,
  log: Log,
  caller: WaitingCaller,
  request: HistoryRequest,
): Promise<Page> {
  const { settings } = runtime;
  const size = { limit: checkLimit(request.limit, settings), maxBytes: settings.maxPageBytes };
  const waitMs = checkWait(request.waitMs, settings);
  const selection = toSelection(request, caller.user, settings);
  await log.catchUp();
  const options: TailOptions = {
    selection,
    after: request.lastMessageId == null ? OLDEST : log.parsePosition(request.lastMessageId, "lastMessageId"),
    through: request.before == null ? undefined : await log.justBefore(log.parsePosition(request.before, "before")),
    since: request.since ?? null,
    until: request.until ?? null,
  };
  if (!request.newestFirst) return readForwards(runtime, await Tail.open(runtime, log, options), caller, size, waitMs);
  if (waitMs > 0) throw badInput("wait cannot go with newestFirst, which reads away from new messages. Drop one.");
  return caller.pace(() => readBackwards(runtime, log, options, size));
}

async function readForwards(
  { clock }: Runtime,
  tail: Tail,
  caller: WaitingCaller,
  size: PageSize,
  waitMs: number,
): Promise<Page> {
  const stop = (): void => tail.close();
  const cancelTimer = waitMs > 0 ? clock.after(waitMs, stop) : undefined;
  caller.signal.addEventListener("abort", stop);
  try {
    for (;;) {
      const page = await caller.pace(() => tail.read(size));
      const isEmpty = page.messages.length === 0 && page.gap === null;
      if (!isEmpty || waitMs === 0 || caller.signal.aborted || !(await tail.ready())) return page;
    }
  } finally {
    stop();
    cancelTimer?.();
    caller.signal.removeEventListener("abort", stop);
  }
}

async function readBackwards(runtime: Runtime, log: Log, options: TailOptions, size: PageSize): Promise<Page> {
  const { head } = log;
  const { selection, since, until } = options;
  const { position: after, gap } = await log.locate(options.after, since);
  const beforeUntil = until === null ? undefined : await log.lastIdBefore(until);
  const newest = Math.min(head, options.through ?? head, beforeUntil ?? head);
  const now = runtime.clock.now();
  const page = new PageBuilder(
    size,
    (message) => (since === null || message.createdAt >= since) && selection.accepts(message, now),
  );
  while (page.wantsMore) {
    const through = page.reached === undefined ? newest : page.reached - 1;
    page.add(await log.readStored(selection.patterns, { after, through, newestFirst: true, ...page.nextSlice }));
  }
  return {
    messages: page.messages,
    position: page.reached ?? Math.min(head, newest + 1),
    hasMore: !page.isAtEnd,
    head,
    // The gap lies at the old end of the range, so it belongs to the page that gets there.
    gap: page.isAtEnd ? gap : null,
    isShared: false,
  };
}
