import { Counter, Gauge, type Metric, Registry } from "prom-client";
import { waitingCountOf } from "../../broker/consumers/unfinished-work.js";
import { LATENCY_BOUNDS_MS, type Latencies } from "../../broker/stats/counters.js";
import { type JobCounts, type JobTotals, noTotals } from "../../broker/stats/job-counts.js";
import type { MeasuredConsumer, Stats } from "../../broker/stats/stats.js";
import { DROP_CAUSES } from "../../model/consumers/drop-cause.js";
import { hasCode } from "../../model/errors.js";
import { droppedSockets } from "../memory/socket-memory.js";

const PREFIX = "tailwater_";
/** Clients name consumers, and there may be any number. */
const MAX_LABELLED_CONSUMERS = 100;

/** One scrape of one broker. The broker keeps plain numbers, and they meet prom-client only here. */
export async function collect(stats: Stats, isStoreUp: boolean, eventLoopLag: Latencies): Promise<Registry> {
  // The rest matters most while the store is away.
  const unlessAway = (error: unknown): undefined => {
    if (!hasCode(error, "UNAVAILABLE")) throw error;
  };
  const [sizes, consumers] = await Promise.all([stats.sizes().catch(unlessAway), stats.consumers().catch(unlessAway)]);
  const schedules = await stats.schedules().catch(unlessAway);
  const { version, store, startedAt, connections, subscriptions } = stats;
  const { user, system } = process.cpuUsage();
  const { rss, heapUsed } = process.memoryUsage();
  const scrape = new Scrape();

  scrape.gauge("info", "The version and the kind of store.", ["version", "store"]).set({ version, store }, 1);
  scrape.gauge("start_time_seconds", "When this process opened the log.").set(startedAt / 1000);
  scrape.gauge("store_up", "1 while the database can be reached.").set(Number(isStoreUp));
  scrape.gauge("max_log_bytes", "The size at which publishes are refused, or 0.").set(stats.maxLogBytes);
  scrape.gauge("replica_behind", "1 while Litestream fails to replicate.").set(Number(stats.isReplicaBehind));
  scrape.gauge("connections", "Open sockets, and HTTP requests that stream or wait.").set(connections);
  scrape.gauge("subscriptions", "Subscriptions, and reads that wait for messages.").set(subscriptions);
  scrape.total("published_total", "Messages stored.", stats.published);
  scrape.total("delivered_total", "Messages handed to readers and workers.", stats.delivered);
  scrape.total("acked_total", "Acks that were accepted.", stats.acked);
  scrape.total("gaps_total", "Gaps that readers and workers have met.", stats.gaps);
  scrape.total("storage_full_total", "Calls to publish that were refused for want of room.", stats.refusedAsFull);
  scrape.total("internal_errors_total", "Faults, each of which is in the broker's log.", stats.faults);
  scrape.total("memory_drops_total", "Connections closed to stay within the memory limit.", droppedSockets());
  const calls = scrape.counter("authorize_calls_total", "Questions for the application, by outcome.", ["outcome"]);
  for (const [outcome, count] of Object.entries(stats.authorizeCalls)) calls.inc({ outcome }, count);
  scrape.total("schedules_late_total", "Scheduled messages stored over a second late.", stats.lateSchedules);
  scrape.total("schedules_refused_total", "Scheduled messages that were refused when due.", stats.refusedSchedules);
  scrape.histogram(
    "schedule_lateness_seconds",
    "From a schedule's due time until it is synced.",
    stats.scheduleLateness,
  );
  scrape.histogram("commit_seconds", "From handing a publish to the store until it is synced.", stats.commits);
  scrape.histogram(
    "delivery_seconds",
    "From a publish until a live reader, or a worker, first takes it.",
    stats.liveDeliveries,
  );
  scrape.histogram("event_loop_lag_seconds", "How late a timer on the main thread fires.", eventLoopLag);
  scrape.total("process_cpu_seconds_total", "Processor time, user and system.", (user + system) / 1e6);
  scrape.gauge("process_resident_bytes", "Resident memory.").set(rss);
  scrape.gauge("process_heap_bytes", "The main thread's heap in use.").set(heapUsed);
  if (schedules !== undefined) {
    scrape.gauge("schedules", "Schedules that have an occurrence to come.").set(schedules.pending);
    scrape
      .gauge("schedules_overdue_seconds", "How long the first schedule has been due.")
      .set(schedules.overdueMs / 1000);
  }
  const aheadMs = await stats.logAheadMs().catch(unlessAway);
  if (aheadMs !== undefined)
    scrape.gauge("log_ahead_seconds", "How far the log's latest date is ahead of the clock.").set(aheadMs / 1000);
  if (sizes !== undefined) {
    scrape.gauge("storage_bytes", "The size of the database.").set(sizes.storageBytes);
    scrape.gauge("log_bytes", "The size of the log's messages, as --max-log-bytes counts it.").set(sizes.logBytes);
    scrape.gauge("messages", "Messages in the log.").set(sizes.messageCount);
    scrape.gauge("topics", "Topics in the log.").set(sizes.topicCount);
    scrape.gauge("consumers", "Consumers on the log.").set(sizes.consumerCount);
  }
  if (consumers !== undefined) {
    addConsumers(scrape, consumers);
    addAges(scrape, consumers, stats.at);
  }
  addJobCounts(scrape, stats.jobs, consumers ?? []);
  return scrape.registry;
}

const CONSUMER_GAUGES: [name: string, what: string, read: (consumer: MeasuredConsumer) => number][] = [
  ["backlog", "Messages not yet reached", ({ backlog }) => backlog],
  ["in_flight", "Messages that are leased", ({ counts }) => counts.leased],
  ["waiting", "Messages that wait for a retry", waitingCountOf],
  ["dead_letters", "Dead letters", ({ counts }) => counts.dead],
];

function addConsumers(scrape: Scrape, consumers: readonly MeasuredConsumer[]): void {
  for (const [name, what, read] of CONSUMER_GAUGES) {
    scrape.gauge(name, `${what}, of all consumers.`).set(consumers.reduce((sum, each) => sum + read(each), 0));
    const help = `${what}, for the ${MAX_LABELLED_CONSUMERS} consumers that have the most.`;
    const gauge = scrape.gauge(`consumer_${name}`, help, ["consumer"]);
    for (const consumer of highest(consumers, read)) {
      gauge.set({ consumer: consumer.name }, read(consumer));
    }
  }
}

function addAges(scrape: Scrape, consumers: readonly MeasuredConsumer[], now: number): void {
  const ageOf = ({ oldestPendingAt }: MeasuredConsumer): number => Math.max(0, now - (oldestPendingAt ?? now)) / 1000;
  const what = "The age of the oldest unfinished job";
  const oldest = consumers.reduce((most, consumer) => Math.max(most, ageOf(consumer)), 0);
  scrape.gauge("oldest_pending_age_seconds", `${what} of any consumer.`).set(oldest);
  const which = `for the ${MAX_LABELLED_CONSUMERS} consumers that have the oldest jobs`;
  const labelled = (name: string, help: string): Gauge => scrape.gauge(name, `${help}, ${which}.`, ["consumer"]);
  const age = labelled("consumer_oldest_pending_age_seconds", what);
  const paused = labelled("consumer_paused", "1 while it is paused");
  const limited = labelled("consumer_rate_limited", "1 while it has work and has used up its rate limit");
  // Consumers that wait on purpose must not crowd out one that is stuck.
  const rankOf = (each: MeasuredConsumer): number =>
    each.settings.paused || each.isRateLimited ? Math.min(ageOf(each), 1) : ageOf(each);
  for (const each of highest(consumers, rankOf)) {
    const labels = { consumer: each.name };
    age.set(labels, ageOf(each));
    paused.set(labels, Number(each.settings.paused));
    limited.set(labels, Number(each.isRateLimited));
  }
}

const OUTCOMES: [name: string, what: string, read: (totals: JobTotals) => number][] = [
  ["acked_total", "Acks that were accepted", ({ acked }) => acked],
  ["nacked_total", "Nacks that were accepted", ({ nacked }) => nacked],
  ["lapsed_leases_total", "Leases that ran out", ({ lapsed }) => lapsed],
];

/** Series begin at 0 where they can, since Prometheus sees no increase in one that begins at 1. */
function addJobCounts(scrape: Scrape, { total, byConsumer }: JobCounts, consumers: readonly MeasuredConsumer[]): void {
  const all = [...new Map([...consumers.map(({ name }) => [name, noTotals()] as const), ...byConsumer])];
  const most = `for the ${MAX_LABELLED_CONSUMERS} consumers that have the most`;
  scrape.total("nacked_total", "Nacks that were accepted.", total.nacked);
  scrape.total("lapsed_leases_total", "Leases that ran out.", total.lapsed);
  for (const [name, what, read] of OUTCOMES) {
    const counter = scrape.counter(`consumer_${name}`, `${what}, ${most}.`, ["consumer"]);
    for (const [consumer, totals] of highest(all, ([, each]) => read(each))) counter.inc({ consumer }, read(totals));
  }
  const what = "Jobs and dead letters that were dropped";
  const byCause = scrape.counter("dropped_jobs_total", `${what}.`, ["cause"]);
  for (const cause of DROP_CAUSES) byCause.inc({ cause }, total.dropped[cause] ?? 0);
  const byBoth = scrape.counter("consumer_dropped_jobs_total", `${what}, ${most}.`, ["consumer", "cause"]);
  for (const [consumer, { dropped }] of highest(all, ([, each]) =>
    Object.values(each.dropped).reduce((a, b) => a + b, 0),
  )) {
    for (const cause of DROP_CAUSES) byBoth.inc({ consumer, cause }, dropped[cause] ?? 0);
  }
}

function highest<Item>(items: readonly Item[], read: (item: Item) => number): Item[] {
  return items.toSorted((a, b) => read(b) - read(a)).slice(0, MAX_LABELLED_CONSUMERS);
}

/** Never prom-client's global registry, which belongs to the program that embeds us. */
class Scrape {
  readonly registry = new Registry();

  gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name: PREFIX + name, help, labelNames, registers: [this.registry] });
  }

  counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ name: PREFIX + name, help, labelNames, registers: [this.registry] });
  }

  total(name: string, help: string, value: number): void {
    this.counter(name, help).inc(value);
  }

  /** prom-client's own histogram takes values only one by one, so this is a collector in the shape of one. */
  histogram(shortName: string, help: string, { counts, totalMs }: Latencies): void {
    const name = PREFIX + shortName;
    let count = 0;
    const buckets = [...LATENCY_BOUNDS_MS.map((ms) => ms / 1000), "+Inf"].map((le, index) => {
      count += counts[index] as number;
      return { metricName: `${name}_bucket`, labels: { le }, value: count };
    });
    const values = [
      ...buckets,
      { metricName: `${name}_sum`, labels: {}, value: totalMs / 1000 },
      { metricName: `${name}_count`, labels: {}, value: count },
    ];
    const collector = { name, get: async () => ({ name, help, type: "histogram", values }) };
    this.registry.registerMetric(collector as unknown as Metric);
  }
}
