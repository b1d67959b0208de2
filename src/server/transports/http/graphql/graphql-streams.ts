import type { IncomingMessage } from "node:http";
import type { Result } from "../../../../graphql/execute/render.js";
import { accepts } from "../exchange.js";
import { isTransient } from "../responses.js";
import { EVENT_STREAM, SSE, sseEvent } from "../sse.js";
import type { StreamFormat } from "../stream.js";

export interface GraphQLStream extends StreamFormat<Result> {
  transport: string;
}

const SSE_COMPLETE = sseEvent("complete", undefined, "");

/** GraphQL over SSE, with one connection for each operation. */
const GRAPHQL_SSE: GraphQLStream = {
  ...SSE,
  transport: "sse",
  event: (result, position) => sseEvent("next", position(), result.toString()),
  completion: () => SSE_COMPLETE,
  failure: (errors) => sseEvent("next", undefined, JSON.stringify({ errors })) + SSE_COMPLETE,
  refusesWithStatus: false,
};

/** Apollo sees a part only once the next boundary has come, so each part ends with one. */
const part = (json: string): string => `\r\ncontent-type: application/json; charset=utf-8\r\n\r\n${json}\r\n--graphql`;
const LAST_BOUNDARY = "--\r\n";

/** Apollo's multipart subscriptions. */
const MULTIPART: GraphQLStream = {
  transport: "multipart",
  contentType: 'multipart/mixed; boundary="graphql"; subscriptionSpec=1.0',
  opening: `\r\n--graphql${part("{}")}`,
  heartbeat: part("{}"),
  event: (result) => part(`{"payload":${result}}`),
  completion: () => LAST_BOUNDARY,
  // Errors beside the payload are the transport's, and those are the ones that Apollo's RetryLink retries.
  failure: (errors) =>
    part(JSON.stringify(isTransient(errors) ? { payload: null, errors } : { payload: { errors } })) + LAST_BOUNDARY,
  refusesWithStatus: false,
  isEventStream: false,
};

/** How a subscription would be sent in answer to this request, if it can be. curl, which takes anything, gets SSE. */
export function streamFor(request: IncomingMessage): GraphQLStream | undefined {
  if (accepts(request, "subscriptionspec")) return MULTIPART;
  if (accepts(request, EVENT_STREAM)) return GRAPHQL_SSE;
  if (accepts(request, "multipart/mixed")) return MULTIPART;
  return (request.headers.accept ?? "*/*") === "*/*" ? GRAPHQL_SSE : undefined;
}

/** Such a client cannot read the body of a response that is not a stream, so even its errors must come as one. */
export function takesOnlyEvents(request: IncomingMessage): boolean {
  return accepts(request, EVENT_STREAM) && !accepts(request, "json");
}
