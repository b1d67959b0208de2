import { randomUUID } from "node:crypto";
import { GraphQLError, type GraphQLFormattedError } from "graphql";
import { BrokerError } from "../model/errors.js";
import { spanOf } from "./document.js";

/** An operation that cannot start, because of its document or its variables. */
export class RequestErrors extends Error {
  constructor(readonly errors: readonly unknown[]) {
    super("The GraphQL request is not valid.");
  }
}

export type FormatErrors = (error: unknown) => GraphQLFormattedError[];

/** graphql-js quotes a bad literal whole, and the cause comes after it. */
const MAX_MESSAGE_LENGTH = 1000;
const MAX_LOCATIONS = 10;

/** Gives every error one of our codes. An internal error is reported, and the client gets only its id. */
export function errorFormatter(report: (error: unknown) => void): FormatErrors {
  const format = (error: unknown): GraphQLFormattedError => {
    const { locations, path } = error instanceof GraphQLError ? locate(error) : ({} as Partial<GraphQLError>);
    const cause = rootCause(error);
    if (cause instanceof BrokerError && cause.code !== "INTERNAL") {
      const { message } = error as Error;
      return { message: clip(message), locations, path, extensions: { code: cause.code, ...cause.details } };
    }
    if (cause instanceof GraphQLError) {
      return { message: clip((error as Error).message), locations, path, extensions: { code: "BAD_USER_INPUT" } };
    }
    const errorId = randomUUID();
    report(Object.assign(new Error(`Internal error ${errorId}`, { cause }), { errorId }));
    const message = `The broker failed unexpectedly. Its log has the details under ${errorId}.`;
    return { message, locations, path, extensions: { code: "INTERNAL", errorId } };
  };
  return (error) => (error instanceof RequestErrors ? error.errors : [error]).map(format);
}

function locate({ locations, nodes, path }: GraphQLError): Pick<GraphQLError, "locations" | "path"> {
  const spans = nodes?.slice(0, MAX_LOCATIONS).map(spanOf).filter(Boolean);
  return { locations: locations ?? spans?.map(({ line, column }) => ({ line, column })), path };
}

function rootCause(error: unknown): unknown {
  return error instanceof GraphQLError && error.originalError !== undefined ? rootCause(error.originalError) : error;
}

function clip(message: string): string {
  const half = MAX_MESSAGE_LENGTH / 2;
  return message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, half)} … ${message.slice(-half)}` : message;
}

/** graphql-js recurses into input, as we do, so input that is nested thousands deep overflows the stack. */
export function explainOverflow(error: unknown, what: string): unknown {
  if (!(rootCause(error) instanceof RangeError)) return error;
  return new BrokerError("LIMIT_EXCEEDED", `${what} nested too deep to be read. Flatten the input.`);
}
