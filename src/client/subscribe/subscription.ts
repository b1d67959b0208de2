import { BrokerError } from "../../model/errors.js";
import { gapMessage } from "../../model/position.js";
import { withPayload, withPayloads } from "../fields.js";
import type { Gap, Message, Page } from "../types.js";
import { stoppable } from "../waiting.js";
import type { FeedOptions, PageFeed } from "./page-feed.js";

export interface SubscribeOptions extends FeedOptions {
  /** Ends the loop, without an error. */
  signal?: AbortSignal;
  /** Called and awaited where messages are gone, and then the loop goes on. Without it, the loop throws GAP. */
  onGap?: (gap: Gap) => unknown;
}

/** Leaving the loop, or `return()`, ends the subscription. */
export interface Subscription<Item> extends AsyncIterableIterator<Item> {
  /** Resolves once the broker has started it. Rejects if it fails or is ended before that. */
  readonly live: Promise<void>;
  /** The position after what the loop has been given, for a later subscription to go on from. */
  readonly lastMessageId: string | undefined;
  return(): Promise<IteratorResult<Item>>;
}

type OnGap = SubscribeOptions["onGap"];
type MoveTo = (position: string) => void;

export function messagesOf<Payload>(feed: PageFeed, onGap: OnGap): Subscription<Message<Payload>> {
  return subscription(feed, onGap, function* ({ messages, lastMessageId }, moveTo) {
    for (const message of messages) {
      moveTo(message === messages.at(-1) ? lastMessageId : message.id);
      yield withPayload<Payload>(message);
    }
  });
}

export function pagesOf<Payload>(feed: PageFeed, onGap: OnGap): Subscription<Page<Payload>> {
  return subscription(feed, onGap, function* (page, moveTo) {
    moveTo(page.lastMessageId);
    yield withPayloads<Payload>(page);
  });
}

function subscription<Item>(
  feed: PageFeed,
  onGap: OnGap,
  itemsOf: (page: Page, moveTo: MoveTo) => Iterable<Item>,
): Subscription<Item> {
  let position: string | undefined;
  const moveTo: MoveTo = (next) => {
    position = next;
  };
  async function* items(): AsyncGenerator<Item, void> {
    try {
      for (let page = await feed.take(); page !== undefined; page = await feed.take()) {
        if (page.gap !== null) await (onGap ?? throwGap)(page.gap);
        if (feed.isStopped) return;
        for (const item of itemsOf(page, moveTo)) {
          yield item;
          if (feed.isStopped) return;
        }
        moveTo(page.lastMessageId);
      }
    } finally {
      feed.stop();
    }
  }
  return {
    ...stoppable(items(), () => feed.stop()),
    live: feed.live,
    get lastMessageId() {
      return position ?? feed.start;
    },
  } as Subscription<Item>;
}

function throwGap(gap: Gap): never {
  throw gapError(gap, `subscribe again with lastMessageId "${gap.throughId}", or pass onGap`);
}

export function gapError(gap: Gap, advice: string): BrokerError {
  return new BrokerError("GAP", gapMessage(gap, advice), { details: { gap } });
}
