import { checkLimit } from "../../broker/arguments.js";
import type { ResumeRecord } from "../../broker/resume/resume-records.js";
import { shareOf } from "../../broker/subscribe/page.js";
import { hasContent, type ReadRequest, type Subscription } from "../../broker/subscribe/readers.js";
import { BrokerError } from "../../model/errors.js";
import type { Message } from "../../model/message.js";
import { formatGap, type Gap, gapMessage, type Position } from "../../model/position.js";
import type { Context } from "../context.js";
import type {
  SubscriptionDeliveriesArgs,
  SubscriptionListenersArgs,
  SubscriptionMessagesArgs,
  SubscriptionPagesArgs,
  SubscriptionResolvers,
} from "../generated/types.js";

/**
 * A subscription, pulled a batch at a time. Waiting and taking are apart, so that a transport takes only when its
 * socket has room, and an idle subscription holds nothing.
 */
export interface Feed<Event> {
  /** Waits until there may be something to take. False at the end, or once closed. */
  ready(): Promise<boolean>;
  take(): Promise<Batch<Event>>;
  close(): void;
  readonly resumeRecord?: ResumeRecord;
  /** Where it starts, for a feed of the log. */
  readonly position?: Position;
}

export interface Batch<Event> {
  events: Event[];
  /** Whether other readers are likely to be given the same message objects. */
  isShared: boolean;
  /** For the resume record, once the client has these events. */
  position?: Position;
  /** The position of a client that has the events up to this one. Ask before the next `take`. */
  positionAt?(index: number): Position;
}

type WithDefaults<Args, Name extends keyof Args> = Args & { [Key in Name]-?: NonNullable<Args[Key]> };

/** Large enough to spread the cost of a write, and small enough that a slow reader holds little. */
export const MESSAGES_PER_BATCH = { limit: 1000, maxBytes: 256 * 1024 };

/** The resolvers of the subscription fields. */
export const feeds = {
  async messages(args: SubscriptionMessagesArgs, context: Context) {
    const size = { ...MESSAGES_PER_BATCH, maxBytes: shareOf(MESSAGES_PER_BATCH.maxBytes, context) };
    const subscription = await subscribe(args, context);
    const { tail } = subscription;
    // So that an idle subscription does not keep its arguments.
    const failsAtGap = args.onGap !== "SKIP";
    return withTake(feedOf(subscription), async () => {
      const { messages, gap, isShared, position } = await tail.read(size);
      if (gap !== null && failsAtGap) throw gapError(gap);
      const positionAt = (index: number): Position => tail.positionAt((messages[index] as Message).id);
      return { events: messages, isShared, position, positionAt };
    });
  },

  async pages(args: WithDefaults<SubscriptionPagesArgs, "limit">, context: Context) {
    const { settings } = context.broker;
    const size = { limit: checkLimit(args.limit, settings), maxBytes: shareOf(settings.maxPageBytes, context) };
    const subscription = await subscribe(args, context);
    const { tail } = subscription;
    let clientExpectsMore: boolean | undefined;
    return withTake(feedOf(subscription), async () => {
      const page = await tail.read(size);
      // An empty page is news only if it is the first, or says that the reader has caught up.
      const isNews = hasContent(page) || clientExpectsMore === undefined || (clientExpectsMore && !page.hasMore);
      if (isNews) clientExpectsMore = page.hasMore;
      return { events: isNews ? [page] : [], isShared: page.isShared, position: page.position };
    });
  },

  async deliveries(args: WithDefaults<SubscriptionDeliveriesArgs, "prefetch" | "autoAck">, context: Context) {
    const { broker } = context;
    const { consumer: name, topics, lastMessageId } = args;
    checkLimit(args.prefetch, broker.settings, "prefetch");
    if (topics != null) {
      await broker.retryWhileUnavailable(context, () =>
        broker.consumers.put(context, { name, topics, lastMessageId }, "keep"),
      );
    }
    const stream = await broker.deliveries.subscribe(context, args);
    return withTake(stream, async () => ({ events: await stream.take(), isShared: false }));
  },

  async listeners({ topic, exact }: WithDefaults<SubscriptionListenersArgs, "exact">, context: Context) {
    const watch = context.broker.presence.watch(context, topic, exact);
    return withTake(watch, async () => {
      const count = await watch.take();
      return { events: count === undefined ? [] : [count], isShared: false };
    });
  },
} satisfies Record<keyof SubscriptionResolvers, (args: never, context: Context) => Promise<Feed<unknown>>>;

function subscribe(args: ReadRequest, context: Context): Promise<Subscription> {
  const { broker, resumeId, lastEventId } = context;
  return broker.subscribe(context, { ...args, resumeId, lastMessageId: lastEventId ?? args.lastMessageId });
}

/** All that feeds of the log have in common. Each adds its own `take`. */
export function feedOf({ tail, resumeRecord }: Subscription): Omit<Feed<unknown>, "take"> {
  return { resumeRecord, position: tail.position, ready: () => tail.ready(), close: () => tail.close() };
}

/** Spelled out, since V8 gives each spread copy a hidden class of its own, and there is a feed for each subscriber. */
export function withTake<Event>(
  { ready, close, resumeRecord, position }: Omit<Feed<unknown>, "take">,
  take: Feed<Event>["take"],
): Feed<Event> {
  return { ready, take, close, resumeRecord, position };
}

/** Makes a feed wait while the store is away, and not while it has its socket's turn to read. */
export function retryingWhileUnavailable<Event>(feed: Feed<Event>, context: Context): Feed<Event> {
  const { ready, take, close, resumeRecord, position } = feed;
  let failure: unknown;
  const readyAgain = async (error: unknown): Promise<boolean> => {
    await context.broker.waitUntilAvailable(context, error);
    return context.broker.retryWhileUnavailable(context, ready);
  };
  const readyToRetake = async (): Promise<boolean> => {
    await context.broker.waitUntilAvailable(context, failure);
    failure = undefined;
    return true;
  };
  return {
    ready: () => (failure === undefined ? ready().catch(readyAgain) : readyToRetake()),
    take: () =>
      take().catch((error: unknown) => {
        failure = error;
        return { events: [], isShared: false };
      }),
    close,
    resumeRecord,
    position,
  };
}

function gapError(found: Gap): BrokerError {
  const gap = formatGap(found);
  return new BrokerError("GAP", gapMessage(gap), { details: { gap } });
}
