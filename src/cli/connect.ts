import { readFileSync } from "node:fs";
import type { CallOptions, Client } from "../client/index.js";
import { onAbort } from "../client/waiting.js";
import { decodeText } from "../model/decode.js";
import { BrokerError, badInput, hasCode, messageOf } from "../model/errors.js";
import { formatDuration } from "../model/time/duration.js";
import type { ClientFlags } from "./options/client-command.js";
import { warn } from "./output/output.js";
import { type PagedListing, printList } from "./output/table.js";

const MAX_CONNECT_WAIT_MS = 5000;
const MAX_RETRY_WAIT_MS = 2000;
const ADVICE = 'Start one with "tailwater serve", or check --url.';

/** Makes one call, and gives up on it after `--timeout`. */
export type TimedCall = <Answer>(call: (options: CallOptions) => Promise<Answer>) => Promise<Answer>;

/**
 * Runs `use` once the broker has answered. An unreachable broker ends the command, unless `waitUntil` is given: then
 * the command waits for the broker, and returns without running `use` if that signal aborts first.
 */
export async function withBroker(
  flags: ClientFlags,
  use: (client: Client, timed: TimedCall) => Promise<void>,
  { waitUntil }: { waitUntil?: AbortSignal } = {},
): Promise<void> {
  // Fail now on an unreadable file. Later reads are retried, since the file may be in the middle of being replaced.
  if (flags.tokenFile !== undefined) readToken(flags.tokenFile);
  const client = await openClient(flags);
  const timed: TimedCall = (call) => callWithTimeout(flags.timeout, client, call);
  try {
    if (waitUntil === undefined) await timed((options) => reach(client, options));
    else await waitFor(client, waitUntil);
    if (!waitUntil?.aborted) await use(client, timed);
  } finally {
    await client.close();
  }
}

/** For a command that makes one call. */
export async function callBroker<Answer>(
  flags: ClientFlags,
  call: (client: Client, options: CallOptions) => Promise<Answer>,
): Promise<Answer> {
  let answer!: Answer;
  await withBroker(flags, async (client, timed) => {
    answer = await timed((options) => call(client, options));
  });
  return answer;
}

/** For a command that prints every page of a list. Only an empty one ends it, since the broker may cut a page short. */
export function listFromBroker<Row>(
  flags: ClientFlags,
  read: (client: Client, options: CallOptions & { after?: string }) => Promise<Row[]>,
  { cursorOf, ...listing }: PagedListing<Row>,
): Promise<void> {
  async function* pages(client: Client, timed: TimedCall): AsyncGenerator<Row[]> {
    const next = (after?: string): Promise<Row[]> => timed((call) => read(client, { ...call, after }));
    for (let page = await next(); page.length > 0; page = await next(cursorOf(page.at(-1) as Row))) yield page;
  }
  return withBroker(flags, (client, timed) => printList(flags, pages(client, timed), listing));
}

export async function openClient({ url, token: given, tokenFile, timeout }: ClientFlags): Promise<Client> {
  // Loaded here, so that the help and a mistyped flag do not wait for it.
  const { createClient } = await import("../client/index.js");
  const connectTimeoutMs = Math.min(timeout, MAX_CONNECT_WAIT_MS);
  const token = tokenFile === undefined ? given?.trim() : () => readToken(tokenFile);
  try {
    return createClient({ url, token, connectTimeoutMs, maxRetryWaitMs: MAX_RETRY_WAIT_MS });
  } catch (error) {
    if (!hasCode(error, "BAD_USER_INPUT")) throw error;
    // The client's own message names its option, and not the flag.
    throw badInput('--url is not a broker\'s URL. Write it as "http://127.0.0.1:4000".');
  }
}

function readToken(path: string): string {
  try {
    const token = decodeText(readFileSync(path), { subject: "it", advice: "Save it as UTF-8" }).trim();
    if (token === "") throw badInput("it is empty");
    return token;
  } catch (error) {
    // Without the path, which may be a token given to the wrong flag.
    throw badInput(`Cannot read --token-file: ${messageOf(error).split(",", 1)[0]}.`);
  }
}

async function waitFor(client: Client, signal: AbortSignal): Promise<void> {
  let wasDown = false;
  const onUnreachable = ({ message }: BrokerError): void => {
    if (!wasDown) warn(`${message} Waiting for it. ${ADVICE}`);
    wasDown = true;
  };
  try {
    await reach(client, { signal, retry: true }, onUnreachable);
    if (wasDown) warn("Connected.");
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

/** Without `onUnreachable`, a broker that cannot be reached is a failure. */
function reach(
  client: Client,
  options: CallOptions & { retry?: boolean },
  onUnreachable?: (error: BrokerError) => void,
): Promise<unknown> {
  let stopWatching = (): void => {};
  return new Promise((resolve, reject) => {
    stopWatching = client.connection.subscribe(({ error }) => {
      if (error === undefined) return;
      if (error.code !== "UNAVAILABLE") reject(error);
      else if (onUnreachable !== undefined) onUnreachable(error);
      else reject(new BrokerError("UNAVAILABLE", `${error.message} ${ADVICE}`));
    });
    client.query("{ __typename }", {}, options).then(resolve, reject);
  }).finally(() => stopWatching());
}

export async function callWithTimeout<Answer>(
  timeoutMs: number,
  client: Client,
  call: (options: CallOptions) => Promise<Answer>,
  signal?: AbortSignal,
): Promise<Answer> {
  const controller = new AbortController();
  const stopListening = onAbort(signal, () => controller.abort(signal?.reason));
  const timer = setTimeout(() => {
    const finding = `The broker gave no answer within ${formatDuration(timeoutMs)}.`;
    const cause = client.connection.state.error?.message ?? "Check that it is well, or raise --timeout.";
    controller.abort(new BrokerError("UNAVAILABLE", `${finding} ${cause}`));
  }, timeoutMs);
  try {
    return await call({ signal: controller.signal });
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

/** One line when the connection breaks and one when it is back, however many attempts that takes. */
export function reportOutages(client: Client): void {
  let isDown = false;
  client.connection.subscribe(({ status, error }) => {
    if (status === "waiting" && !isDown) warn(`${error?.message} Reconnecting.`);
    if (status === "connected" && isDown) warn("Connected again.");
    if (status === "waiting" || status === "connected") isDown = status === "waiting";
  });
}

/** Reads with these fields, or without them from an older broker, which lacks them. */
export function withFields<Fields, Result>(
  fields: Fields,
  read: (include?: Fields) => Promise<Result>,
): Promise<Result> {
  return read(fields).catch((error: unknown) => {
    if (hasCode(error, "BAD_USER_INPUT")) return read();
    throw error;
  });
}
