import { type DocumentNode, getOperationAST, print } from "graphql";
import { gapMessage } from "../../model/position.js";
import { readTraceContext, type TraceContext } from "../../model/trace-context.js";
import { dataOf, OperationError, type Session } from "../session.js";
import { isOverLimit, PageSize } from "../sizes.js";
import { readHead, startsFromNow } from "../subscribe/start-position.js";
import { isTracing, sendTraced, withoutTraceIfTooLarge } from "../tracing.js";
import type { GraphQLResult, ResultError } from "../transport.js";
import type { Gap } from "../types.js";
import { snapshot } from "../variables.js";
import { addKeys } from "./add-keys.js";
import { findMessages } from "./add-trace.js";
import { asTypedSubscription, followTyped } from "./follow-typed.js";
import type { KeyedPublisher } from "./keyed-publisher.js";
import { type PagedSubscription, type PageInfo, rewriteToPages } from "./rewrite-to-pages.js";
import { rootFieldsOf } from "./root-fields.js";

interface ApolloOperation {
  query: DocumentNode;
  variables: Record<string, unknown>;
  operationName?: string;
  getContext?(): object;
}

/** The mutations that change what becomes of publishes. `Admin` sends the same ones with `Session.change`. */
const CHANGES = /^((put|seek|delete)Consumer|(put|delete)Policy|(close|delete)Topic|putTypes|apply)$/;

type Emit = (result: GraphQLResult) => void;

/** Emits an operation's results until it completes. After a broken link it is sent again, if that is safe. */
export async function runOperation(
  session: Session,
  publisher: KeyedPublisher,
  operation: ApolloOperation,
  signal: AbortSignal,
  emit: Emit,
): Promise<void> {
  const { query, variables, operationName } = operation;
  // As Apollo's HttpLink would send it.
  const given = readTraceContext((operation.getContext?.() as { headers?: Record<string, unknown> })?.headers ?? {});
  const definition =
    given !== undefined || isTracing() ? getOperationAST(query, operationName || undefined) : undefined;
  const mutation = definition?.operation === "mutation" ? findMessages(query, definition, variables) : undefined;
  if (mutation === undefined) return run(session, publisher, operation, signal, emit);

  let result: GraphQLResult | undefined;
  const send = async (trace: TraceContext | undefined): Promise<void> => {
    result = undefined;
    const traced = trace === undefined ? { query, variables } : mutation.withTrace(trace);
    await run(session, publisher, { ...traced, operationName }, signal, (answer) => {
      result = answer;
    });
    const { errors } = (result ?? {}) as GraphQLResult;
    if (errors !== undefined && mutation.isAllOrNothing) throw new OperationError(errors);
  };
  try {
    await (given === undefined ? sendTraced("send", mutation.messages, send) : withoutTraceIfTooLarge(given, send));
  } catch (error) {
    if (result === undefined) throw error;
  }
  if (result !== undefined) emit(result);
}

async function run(
  session: Session,
  publisher: KeyedPublisher,
  { query: document, variables, operationName }: Omit<ApolloOperation, "getContext">,
  signal: AbortSignal,
  emit: Emit,
): Promise<void> {
  const definition = getOperationAST(document, operationName || undefined);
  const keyed =
    definition?.operation === "mutation" && addKeys(document, definition, variables, () => publisher.newKey());
  if (keyed) return emit(keyed.hideRetries(await publisher.send(keyed, signal)));

  const typed = definition?.operation === "subscription" && asTypedSubscription(document, definition, variables);
  if (typed) return followTyped(session, typed, signal, emit);

  const rewrite = (usesAliases: boolean): PagedSubscription | undefined =>
    definition?.operation === "subscription" ? rewriteToPages(document, definition, variables, usesAliases) : undefined;
  const paged = rewrite(true);
  const common = { operationName: definition?.name?.value, variables: snapshot(variables) };
  if (!paged) {
    const operation = { ...common, query: print(document) };
    if (definition?.operation === "mutation") {
      const send = (): Promise<void> => session.stream(operation, signal, emit);
      const isChange = rootFieldsOf(document, definition, variables).some(({ node }) => CHANGES.test(node.name.value));
      return isChange ? publisher.afterPublishes(send) : send();
    }
    return session.retrying(signal, (madeProgress) =>
      session.stream(operation, signal, (result) => {
        madeProgress();
        emit(result);
      }),
    );
  }

  const { positionVariable, limitVariable, start } = paged;
  let position = startsFromNow(start) ? await readHead(session, signal) : start.lastMessageId;
  const emitPage = paged.field === "messages" ? messageEmitter(paged, emit) : pageEmitter(paged, emit);
  const follow = ({ query, split }: PagedSubscription): Promise<void> =>
    new PageSize(start.limit as number | undefined).fit((limit) =>
      session.retrying(signal, (madeProgress) => {
        const all = { ...common.variables, [positionVariable]: position, [limitVariable]: limit };
        let isFirst = true;
        return session.stream({ ...common, query, variables: all }, signal, (result) => {
          // Errors beside a page are those of events that do not fit their types.
          const [info, selected] = split(result.data ?? dataOf(result));
          position = info.lastMessageId;
          madeProgress();
          emitPage(info, selected, result.errors ?? [], isFirst);
          isFirst = false;
        });
      }),
    );
  return follow(paged).catch((error: unknown) => {
    if (!isOverLimit(error, "maxAliases")) throw error;
    return follow(rewrite(false) as PagedSubscription);
  });
}

type EmitPage = (info: PageInfo, selected: object, errors: readonly ResultError[], isFirstOfLink: boolean) => void;

function messageEmitter({ responseKey, skipsGaps }: PagedSubscription, emit: Emit): EmitPage {
  return ({ gap, messages }, _, errors) => {
    if (gap !== null && !skipsGaps) throw gapOperationError(gap, responseKey);
    for (const [index, message] of messages.entries()) {
      // A path begins with the root field, the page's list, and the index in that.
      const own = errors.filter(({ path }) => path?.[2] === index);
      emit(resultOf(responseKey, message, own, 3));
    }
  };
}

function pageEmitter({ responseKey }: PagedSubscription, emit: Emit): EmitPage {
  let isCaughtUp: boolean | undefined;
  return ({ messages, removed, gap, hasMore }, selected, errors, isFirstOfLink) => {
    // Each reconnect brings a first page, even if it is empty. An unbroken subscription would not have had it.
    const isEmpty = messages.length === 0 && removed.length === 0 && gap === null;
    if (isFirstOfLink && isEmpty && isCaughtUp !== undefined && (isCaughtUp || hasMore)) return;
    isCaughtUp = !hasMore;
    emit(resultOf(responseKey, selected, errors, 1));
  };
}

/** The first `depth` steps of each error's path lead to `value` in the page that the broker sent. */
function resultOf(responseKey: string, value: object, errors: readonly ResultError[], depth: number): GraphQLResult {
  const data = { [responseKey]: value };
  if (errors.length === 0) return { data };
  return {
    data,
    errors: errors.map((error) => ({ ...error, path: [responseKey, ...(error.path ?? []).slice(depth)] })),
  };
}

/** What the broker's own `messages` says at a gap. */
function gapOperationError(gap: Gap, responseKey: string): OperationError {
  const error = { message: gapMessage(gap), path: [responseKey], extensions: { code: "GAP", gap } };
  return new OperationError([error]);
}
