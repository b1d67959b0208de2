import type { IncomingMessage } from "node:http";
import { type ExecutionArgs, GraphQLError, subscribe as graphqlSubscribe } from "graphql";
import type { ConnectionInitMessage, Context, ServerOptions } from "graphql-ws";
import type { WebSocket } from "ws";
import { ClientConnection, type ClientSocket } from "./client-connection.js";
import { identifyOperation, type ResumeOptions } from "./identify-operation.js";
import type { Operation } from "./operation.js";
import { PingScheduler } from "./ping-scheduler.js";

export type { ResumeOptions };

/** The `ctx.extra` of `graphql-ws/use/ws`, a path that TypeScript cannot resolve under `moduleResolution: node10`. */
type Extra = { readonly socket: WebSocket; readonly request: IncomingMessage };

/**
 * Wraps the options of graphql-ws's `useServer`. Each Tailwater pub/sub subscription that a resolver makes then goes on
 * after a reconnect from where its client had got to, also on another process. Your own hooks are called as before.
 */
export function resumable<
  Params extends ConnectionInitMessage["payload"] = ConnectionInitMessage["payload"],
  SocketExtra = Extra,
>(
  options: ServerOptions<Params, SocketExtra> = {},
  resumeOptions: ResumeOptions<Params, SocketExtra> = {},
): ServerOptions<Params, SocketExtra> {
  const { onSubscribe, subscribe = graphqlSubscribe, onOperation, onNext, onError, onComplete } = options;
  const pings = new PingScheduler();
  const connections = new WeakMap<object, ClientConnection>();
  // `subscribe` is given neither the connection nor the id. It is given what `onSubscribe` returned, or else arguments
  // that hold the request's variables. Wrapping `context` instead would replace the one that NestJS passes.
  const requests = new WeakMap<object, (args: ExecutionArgs) => Promise<Operation>>();
  /** By the request's payload. Only subscriptions have one. */
  const operations = new WeakMap<object, Operation>();

  const connectionOf = (ctx: Context<Params, SocketExtra>): ClientConnection => {
    const { socket } = (ctx.extra ?? {}) as { socket: ClientSocket };
    if (!connections.has(ctx)) connections.set(ctx, new ClientConnection(socket, pings));
    return connections.get(ctx) as ClientConnection;
  };

  return {
    ...options,

    async onSubscribe(ctx, id, payload) {
      const argsOrErrors = await onSubscribe?.(ctx, id, payload);
      const key = argsOrErrors || Object.assign(payload, { variables: payload.variables ?? {} }).variables;
      requests.set(key, async (args) => {
        const identity = await identifyOperation(resumeOptions, { ctx, id, payload, args });
        const operation = connectionOf(ctx).open(id, identity);
        operations.set(payload, operation);
        return operation;
      });
      return argsOrErrors;
    },

    async subscribe(args) {
      const open = requests.get(args) ?? requests.get(args.variableValues as object);
      if (open === undefined) throw new Error("resumable() must be given onSubscribe, which was replaced afterwards.");
      let operation: Operation;
      try {
        operation = await open(args);
      } catch (error) {
        if (error instanceof GraphQLError) return { errors: [error] };
        throw error;
      }
      return operation.run(() => subscribe(args));
    },

    async onOperation(ctx, id, payload, args, result) {
      const operation = operations.get(payload);
      if (operation === undefined) return onOperation?.(ctx, id, payload, args, result);
      const chosen = (await operation.run(() => onOperation?.(ctx, id, payload, args, result))) || result;
      return Symbol.asyncIterator in chosen ? operation.results(chosen as AsyncIterable<never>) : chosen;
    },

    onNext(ctx, id, payload, args, result) {
      const send = () => onNext?.(ctx, id, payload, args, result);
      const operation = operations.get(payload);
      return operation === undefined ? send() : operation.onceStarted(send);
    },

    onError(ctx, id, payload, errors) {
      const operation = operations.get(payload);
      if (operation !== undefined) operation.canConfirm = false;
      return onError?.(ctx, id, payload, errors);
    },

    async onComplete(ctx, id, payload) {
      await onComplete?.(ctx, id, payload);
      operations.get(payload)?.finish();
    },
  };
}
