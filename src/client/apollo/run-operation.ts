import { type DocumentNode, getOperationAST, print } from "graphql";
import { gapMessage } from "../../model/position.js";
import { dataOf, Refusal, type Session } from "../session.js";
import { readHead, startsFromNow } from "../subscribe/start-position.js";
import type { GraphQLResult } from "../transport.js";
import type { Gap } from "../types.js";
import { snapshot } from "../variables.js";
import { type PageFacts, type Resumable, toResumable } from "./resumable.js";

interface ApolloOperation {
  query: DocumentNode;
  variables: Record<string, unknown>;
  operationName?: string;
}

type Emit = (result: GraphQLResult) => void;

/** Emits an operation's results until it completes. All but mutations are sent again after a broken link. */
export async function runOperation(
  session: Session,
  { query: document, variables, operationName }: ApolloOperation,
  signal: AbortSignal,
  emit: Emit,
): Promise<void> {
  const definition = getOperationAST(document, operationName || undefined);
  const resumable = definition?.operation === "subscription" && toResumable(document, definition, variables);
  const common = { operationName: definition?.name?.value, variables: snapshot(variables) };
  if (!resumable) {
    const operation = { ...common, query: print(document) };
    if (definition?.operation === "mutation") return session.stream(operation, signal, emit);
    return session.retrying(signal, (madeProgress) =>
      session.stream(operation, signal, (result) => {
        madeProgress();
        emit(result);
      }),
    );
  }

  const { query, positionVariable, start } = resumable;
  let position = startsFromNow(start) ? await readHead(session, signal) : start.lastMessageId;
  const emitPage = resumable.field === "messages" ? messageEmitter(resumable, emit) : pageEmitter(resumable, emit);
  return session.retrying(signal, (madeProgress) => {
    const operation = { ...common, query, variables: { ...common.variables, [positionVariable]: position } };
    return session.stream(operation, signal, (result) => {
      const [facts, selected] = resumable.split(dataOf(result));
      position = facts.lastMessageId;
      madeProgress();
      emitPage(facts, selected);
    });
  });
}

type EmitPage = (facts: PageFacts, selected: object) => void;

function messageEmitter({ responseKey, skipsGaps }: Resumable, emit: Emit): EmitPage {
  return ({ gap, messages }) => {
    if (gap !== null && !skipsGaps) throw gapRefusal(gap, responseKey);
    for (const message of messages) emit({ data: { [responseKey]: message } });
  };
}

function pageEmitter({ responseKey }: Resumable, emit: Emit): EmitPage {
  let isCaughtUp: boolean | undefined;
  return ({ messages, removed, gap, hasMore }, selected) => {
    // Each new link brings a first page, even if it is empty. An unbroken subscription would not have had it.
    const isEmpty = messages.length === 0 && removed.length === 0 && gap === null;
    if (isEmpty && isCaughtUp !== undefined && (isCaughtUp || hasMore)) return;
    isCaughtUp = !hasMore;
    emit({ data: { [responseKey]: selected } });
  };
}

/** What the broker's own `messages` says at a gap. */
function gapRefusal(gap: Gap, responseKey: string): Refusal {
  const error = { message: gapMessage(gap), path: [responseKey], extensions: { code: "GAP", gap } };
  return new Refusal([error]);
}
