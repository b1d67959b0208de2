import { BrokerError } from "./errors.js";

const KiB = 1024;
const MiB = 1024 * KiB;

/** Each limit has a flag named after it: `maxPayloadBytes` is `--max-payload-bytes`. */
export const DEFAULT_LIMITS = {
  maxPayloadBytes: MiB,
  maxPayloadDepth: 64,
  maxKeyBytes: 4 * KiB,
  maxHeaderBytes: 64 * KiB,
  maxBatchMessages: 1000,
  maxRequestBytes: 16 * MiB,
  maxRequestValues: 1_000_000,
  maxResultBytes: 32 * MiB,
  maxResultFields: 250_000,
  maxPageMessages: 1000,
  maxPageBytes: 4 * MiB,
  maxPatterns: 500,
  maxFilterTerms: 200,
  maxConsumerFilterBytes: 64 * KiB,
  maxInFlight: 100_000,
  maxOperations: 1000,
  maxWait: 55_000,
  maxDocumentBytes: 2 * MiB,
  maxDocumentTokens: 50_000,
  maxDocumentDepth: 24,
  maxDocumentFields: 2000,
  maxAliases: 100,
  maxConnectionsPerUser: 1000,
  maxOperationsPerUser: 10_000,
  maxConsumersPerUser: 1000,
  maxSchedulesPerUser: 100_000,
  maxResumeRecords: 100_000,
  // Per user and per second. 0 means no limit.
  maxPublishRate: 0,
  maxPublishByteRate: 0,
  // For the whole log. 0 means no limit.
  maxLogBytes: 0,
};

export type Limits = Readonly<typeof DEFAULT_LIMITS>;

export function flagName(setting: string): string {
  return `--${setting.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** `finding` is a clause such as "The payload is 12 bytes". */
export function limitExceeded<Limit extends string>(
  limits: Readonly<Record<NoInfer<Limit>, number>>,
  limit: Limit,
  finding: string,
  advice: string,
  details?: Record<string, unknown>,
): BrokerError {
  const message = `${finding}; the limit is ${limits[limit]} (${flagName(limit)}). ${advice}`;
  return new BrokerError("LIMIT_EXCEEDED", message, { details: { limit: flagName(limit), ...details } });
}

/** For a budget that is a share of the heap, and so has Node's flag and none of ours. */
export function heapExceeded(finding: string, bytes: number, advice: string): BrokerError {
  const limit = "--max-old-space-size";
  const message = `${finding}; the limit is ${Math.floor(bytes)} bytes, a share of Node's heap (${limit}). ${advice}`;
  return new BrokerError("LIMIT_EXCEEDED", message, { details: { limit } });
}
