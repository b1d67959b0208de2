import { BrokerError, type ErrorCode } from "../../model/errors.js";

/** For the commands that talk to a broker. docs/reference/cli.md lists them. */
export const EXIT_CODES = {
  refused: 1,
  badInput: 2,
  unreachable: 3,
  notFound: 4,
  notAllowed: 5,
  gap: 6,
  cannotStart: 127,
  interrupted: 130,
} as const;

const BY_ERROR_CODE: Partial<Record<ErrorCode, number>> = {
  BAD_USER_INPUT: EXIT_CODES.badInput,
  UNAVAILABLE: EXIT_CODES.unreachable,
  NOT_FOUND: EXIT_CODES.notFound,
  UNAUTHENTICATED: EXIT_CODES.notAllowed,
  FORBIDDEN: EXIT_CODES.notAllowed,
  GAP: EXIT_CODES.gap,
};

/** Ends a command with one line on stderr. */
export class CommandError extends Error {
  constructor(
    readonly exitCode: number,
    message: string,
  ) {
    super(message);
  }
}

/** Any error but a `BrokerError` is a bug, and is rethrown so that its stack is shown. */
export function toCommandError(error: unknown): CommandError {
  if (error instanceof CommandError) return error;
  if (!(error instanceof BrokerError)) throw error;
  return new CommandError(BY_ERROR_CODE[error.code] ?? EXIT_CODES.refused, error.message);
}
