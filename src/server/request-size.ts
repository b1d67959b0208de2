import type { BrokerError } from "../model/errors.js";
import { type Limits, limitExceeded } from "../model/limits.js";

export function requestTooLarge(limits: Limits): BrokerError {
  return limitExceeded(limits, "maxRequestBytes", "The request has too many bytes", "Send smaller batches.");
}
