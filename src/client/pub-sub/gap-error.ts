import { GraphQLError } from "graphql";
import { BROKER_ERROR } from "../../model/errors.js";
import { gapMessage } from "../../model/position.js";
import type { Gap } from "../types.js";

/**
 * Servers such as Yoga hide every error from their clients that is not a `GraphQLError`. This is one, and also passes
 * for a `BrokerError`, as the gap of any other subscription does.
 */
export class GapError extends GraphQLError {
  readonly [BROKER_ERROR] = true;
  readonly code = "GAP";
  readonly details: { gap: Gap };

  constructor(gap: Gap) {
    super(gapMessage(gap, "subscribe again"), { extensions: { code: "GAP", gap } });
    this.details = { gap };
  }
}
