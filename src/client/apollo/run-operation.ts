import { type DocumentNode, getOperationAST, print } from "graphql";
import { gapMessage } from "../../model/position.js";
import type { Publisher } from "../publisher.js";
import { dataOf, OperationError, type Session } from "../session.js";
import { readHead, startsFromNow } from "../subscribe/start-position.js";
import type { GraphQLResult } from "../transport.js";
import type { Gap } from "../types.js";
import { snapshot } from "../variables.js";
import { addKeys } from "./add-keys.js";
import { type PagedSubscription, type PageInfo, rewriteToPages } from "./rewrite-to-pages.js";

interface ApolloOperation {
  query: DocumentNode;
  variables: Record<string, unknown>;
  operationName?: string;
}

type Emit = (result: GraphQLResult) => void;

/** Emits an operation's results until it completes. After a broken link it is sent again, if that is safe. */
export async function runOperation(
  session: Session,
  publisher: Publisher,
  { query: document, variables, operationName }: ApolloOperation,
  signal: AbortSignal,
  emit: Emit,
): Promise<void> {
  const definition = getOperationAST(document, operationName || undefined);
  const keyed =
    definition?.operation === "mutation" && addKeys(document, definition, variables, () => publisher.newKey());
  if (keyed) return emit(keyed.hideRetries(await publisher.send(keyed, signal)));

  const paged = definition?.operation === "subscription" && rewriteToPages(document, definition, variables);
  const common = { operationName: definition?.name?.value, variables: snapshot(variables) };
  if (!paged) {
    const operation = { ...common, query: print(document) };
    if (definition?.operation === "mutation") return session.stream(operation, signal, emit);
    return session.retrying(signal, (madeProgress) =>
      session.stream(operation, signal, (result) => {
        madeProgress();
        emit(result);
      }),
    );
  }

  const { query, positionVariable, start } = paged;
  let position = startsFromNow(start) ? await readHead(session, signal) : start.lastMessageId;
  const emitPage = paged.field === "messages" ? messageEmitter(paged, emit) : pageEmitter(paged, emit);
  return session.retrying(signal, (madeProgress) => {
    const operation = { ...common, query, variables: { ...common.variables, [positionVariable]: position } };
    return session.stream(operation, signal, (result) => {
      const [info, selected] = paged.split(dataOf(result));
      position = info.lastMessageId;
      madeProgress();
      emitPage(info, selected);
    });
  });
}

type EmitPage = (info: PageInfo, selected: object) => void;

function messageEmitter({ responseKey, skipsGaps }: PagedSubscription, emit: Emit): EmitPage {
  return ({ gap, messages }) => {
    if (gap !== null && !skipsGaps) throw gapOperationError(gap, responseKey);
    for (const message of messages) emit({ data: { [responseKey]: message } });
  };
}

function pageEmitter({ responseKey }: PagedSubscription, emit: Emit): EmitPage {
  let isCaughtUp: boolean | undefined;
  return ({ messages, removed, gap, hasMore }, selected) => {
    // Each reconnect brings a first page, even if it is empty. An unbroken subscription would not have had it.
    const isEmpty = messages.length === 0 && removed.length === 0 && gap === null;
    if (isEmpty && isCaughtUp !== undefined && (isCaughtUp || hasMore)) return;
    isCaughtUp = !hasMore;
    emit({ data: { [responseKey]: selected } });
  };
}

/** What the broker's own `messages` says at a gap. */
function gapOperationError(gap: Gap, responseKey: string): OperationError {
  const error = { message: gapMessage(gap), path: [responseKey], extensions: { code: "GAP", gap } };
  return new OperationError([error]);
}
