import { createHash } from "node:crypto";
import { type ExecutionArgs, GraphQLError } from "graphql";
import type { ConnectionInitMessage, Context, SubscribePayload } from "graphql-ws";

type Awaitable<Value> = Value | Promise<Value>;
type Payload = ConnectionInitMessage["payload"];

export interface ResumeOptions<Params extends Payload = Payload, Extra = unknown> {
  /**
   * Who the client is, alike after each reconnect. Positions are then kept apart for each user, and a client's
   * `resumeKey` may be any text. `args.contextValue` is the operation's context.
   */
  user?(ctx: Context<Params, Extra>, args: ExecutionArgs): Awaitable<string | number | null | undefined>;
  /**
   * The name that stands in for the operation's id. Without `user`, it must differ between users. Default: `resumeKey`
   * in the request's extensions or variables.
   */
  resumeKey?(ctx: Context<Params, Extra>, payload: SubscribePayload): Awaitable<string | null | undefined>;
}

interface Request<Params extends Payload, Extra> {
  ctx: Context<Params, Extra>;
  id: string;
  payload: SubscribePayload;
  args: ExecutionArgs;
}

export interface OperationIdentity {
  /** The same each time that a client sends this operation, and different for any other client or operation. */
  name: string;
  /** Whether it comes from a `resumeKey`, which is to outlast the operation, and a restart of the client. */
  isKeyed: boolean;
}

const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;
const MAX_KEY_LENGTH = 256;

/**
 * Undefined if the request holds nothing to recognise it by. Throws a `GraphQLError` for a key that is not safe to use.
 */
export async function identifyOperation<Params extends Payload, Extra>(
  options: ResumeOptions<Params, Extra>,
  { ctx, id, payload, args }: Request<Params, Extra>,
): Promise<OperationIdentity | undefined> {
  const user = (await options.user?.(ctx, args))?.toString() ?? null;
  const { resumeKey: keyVariable, ...variables } = payload.variables ?? {};
  const key = options.resumeKey
    ? await options.resumeKey(ctx, payload)
    : (payload.extensions?.resumeKey ?? keyVariable);
  // A counted id, such as "1", is the same for every client.
  if (key == null) return UUID.test(id) ? { name: digestOf(user, id), isKeyed: false } : undefined;
  if (typeof key !== "string" || key === "" || key.length > MAX_KEY_LENGTH)
    throw badKey(`resumeKey must be a string of 1 to ${MAX_KEY_LENGTH} characters.`);
  if (user === null && options.resumeKey === undefined && !UUID.test(key))
    throw badKey("resumeKey must hold a random UUID, so that no other client has the same. Make one, and keep it.");
  // A client may use one key for all its operations, and each needs a position of its own.
  return { name: digestOf(user, key, payload.query, payload.operationName ?? null, variables), isKeyed: true };
}

function badKey(message: string): GraphQLError {
  return new GraphQLError(message, { extensions: { code: "BAD_USER_INPUT" } });
}

/** Some clients write an object's keys in a different order each time. */
function digestOf(...parts: unknown[]): string {
  const sortKeys = (_: string, value: unknown): unknown =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return createHash("sha256").update(JSON.stringify(parts, sortKeys)).digest().toString("base64url", 0, 18);
}
