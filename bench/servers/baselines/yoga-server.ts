import { setMaxListeners } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { ExecutionArgs, execute, GraphQLSchema, subscribe } from "graphql";
import type { ServerOptions } from "graphql-ws";
import { type Extra, useServer } from "graphql-ws/use/ws";
import { createYoga } from "graphql-yoga";
import { WebSocketServer } from "ws";

interface Enveloped {
  execute: typeof execute;
  subscribe: typeof subscribe;
}

type Options = ServerOptions<Record<string, unknown> | undefined, Extra>;

// Each subscriber is a listener on the pub/sub's EventTarget, and Node warns of a leak past ten.
setMaxListeners(0);

/** Yoga's documented recipe for graphql-ws, with its parse and validation caches on. `wrap` may add to its options. */
export function serveWithYoga(schema: GraphQLSchema, wrap = (options: Options): Options => options): void {
  const yoga = createYoga({ schema });
  const httpServer = createServer(yoga);

  useServer(
    wrap({
      execute: (args) => (args.rootValue as Enveloped).execute(args),
      subscribe: (args) => (args.rootValue as Enveloped).subscribe(args),
      async onSubscribe(context, _id, params) {
        const { schema, execute, subscribe, contextFactory, parse, validate } = yoga.getEnveloped({
          ...context,
          req: context.extra.request,
          socket: context.extra.socket,
          params,
        });
        const args: ExecutionArgs = {
          schema,
          operationName: params.operationName,
          document: parse(params.query),
          variableValues: params.variables,
          contextValue: await contextFactory(),
          rootValue: { execute, subscribe },
        };
        const errors = validate(args.schema, args.document);
        return errors.length > 0 ? errors : args;
      },
    }),
    new WebSocketServer({ server: httpServer, path: yoga.graphqlEndpoint }),
  );

  // With Node's default backlog, a crowd that reconnects would be timing TCP's retries.
  httpServer.listen({ port: 0, host: "127.0.0.1", backlog: 65_535 }, () => {
    const { port } = httpServer.address() as AddressInfo;
    console.log(`Listening on http://127.0.0.1:${port}${yoga.graphqlEndpoint}`);
  });
}
