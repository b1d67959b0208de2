import { Fragment, type ReactNode, useState } from "react";
import { usePolled } from "../api/use-polled.js";
import {
  DeadLettersDocument,
  type DeadLettersQuery,
  DiscardDocument,
  RedriveDocument,
} from "../generated/operations.js";
import { Dialog } from "../ui/dialog.js";
import { formatCount, plural } from "../ui/format.js";
import { Icon } from "../ui/icon.js";
import { Ago, Card } from "../ui/layout.js";
import { FetchedMessage } from "../ui/message-detail.js";
import { Empty, Loaded } from "../ui/states.js";

const PAGE_SIZE = 25;

const ACTIONS = {
  Redrive: {
    document: RedriveDocument,
    done: "Redrove",
    effect: "They go back to the workers, with their attempts reset.",
  },
  Discard: {
    document: DiscardDocument,
    done: "Discarded",
    effect: "This consumer forgets them, and will not try them again.",
  },
};
type Verb = keyof typeof ACTIONS;

export function DeadLetters({ consumer, count }: { consumer: string; count: number }): ReactNode {
  /** For each page before this one, its last id and the number of letters up to there. */
  const [pages, setPages] = useState<{ after: string; passed: number }[]>([]);
  const [ticked, setTicked] = useState<readonly string[]>([]);
  /** Fixed when the dialog opens, so that what is done is what was confirmed. Null ids mean all. */
  const [dialog, setDialog] = useState<{ verb: Verb; messageIds: string[] | null }>();
  const { after = null, passed = 0 } = pages.at(-1) ?? {};
  const query = usePolled(DeadLettersDocument, { name: consumer, first: PAGE_SIZE, after });
  const letters = query.data?.consumer?.deadLetters ?? [];
  const chosen = letters.map(({ message }) => message.id).filter((id) => ticked.includes(id));
  const lastId = letters.at(-1)?.message.id;
  const hasNext = lastId !== undefined && passed + letters.length < count;

  const tools = (Object.keys(ACTIONS) as Verb[]).map((verb) => (
    <button key={verb} type="button" onClick={() => setDialog({ verb, messageIds: chosen.length > 0 ? chosen : null })}>
      {verb} {chosen.length > 0 ? `${chosen.length} selected` : "all"}…
    </button>
  ));
  return (
    <Card
      title={<>Dead letters {count > 0 && <span className="badge bad">{formatCount(count)}</span>}</>}
      tools={count > 0 && tools}
    >
      <Loaded from={query}>
        {() =>
          letters.length > 0 ? (
            <DeadLetterTable letters={letters} ticked={chosen} onTick={setTicked} />
          ) : (
            <Empty title={after === null ? "No dead letters" : "No more dead letters"}>
              A message comes here once its workers have given up on it.
            </Empty>
          )
        }
      </Loaded>
      {(hasNext || after !== null) && (
        <footer className="buttons">
          <button type="button" disabled={after === null} onClick={() => setPages(pages.slice(0, -1))}>
            Previous
          </button>
          <button
            type="button"
            disabled={!hasNext}
            onClick={() => lastId && setPages([...pages, { after: lastId, passed: passed + letters.length }])}
          >
            Next
          </button>
        </footer>
      )}
      {dialog && (
        <Dialog
          title={`${dialog.verb} ${dialog.messageIds ? plural(dialog.messageIds.length, "dead letter") : "all dead letters"}?`}
          verb={dialog.verb}
          isDangerous={dialog.verb === "Discard"}
          onClose={() => setDialog(undefined)}
          action={async (mutate) => {
            const { document, done } = ACTIONS[dialog.verb];
            const result = await mutate(document, { consumer, messageIds: dialog.messageIds });
            setTicked([]);
            if (dialog.messageIds === null) setPages([]);
            return `${done} ${plural(result.count, "dead letter")}.`;
          }}
        >
          <p>{ACTIONS[dialog.verb].effect}</p>
        </Dialog>
      )}
    </Card>
  );
}

interface TableProps {
  letters: NonNullable<DeadLettersQuery["consumer"]>["deadLetters"];
  ticked: readonly string[];
  onTick(ids: readonly string[]): void;
}

function DeadLetterTable({ letters, ticked, onTick }: TableProps): ReactNode {
  const [openId, setOpenId] = useState<string>();
  return (
    <table className="dead-letters">
      <thead>
        <tr>
          <th className="tick">
            <input
              type="checkbox"
              aria-label="Select all on this page"
              checked={ticked.length === letters.length}
              onChange={({ target }) => onTick(target.checked ? letters.map(({ message }) => message.id) : [])}
            />
          </th>
          <th>Message</th>
          <th>Reason</th>
          <th className="number wide-only">Attempts</th>
          <th className="number wide-only">Failed</th>
        </tr>
      </thead>
      <tbody>
        {letters.map(({ message: { id, topic, key }, reason, attempts, failedAt }) => (
          <Fragment key={id}>
            <tr>
              <td className="tick">
                <input
                  type="checkbox"
                  aria-label={`Select message ${id}`}
                  checked={ticked.includes(id)}
                  onChange={({ target }) =>
                    onTick(target.checked ? [...ticked, id] : ticked.filter((each) => each !== id))
                  }
                />
              </td>
              <th scope="row">
                <button
                  type="button"
                  className="disclosure"
                  aria-expanded={id === openId}
                  onClick={() => setOpenId(id === openId ? undefined : id)}
                >
                  <Icon name="chevron" />
                  <span className="clamped">
                    <span className="name">{topic}</span> <code className="muted">{key}</code>
                  </span>
                </button>
              </th>
              <td>
                <span className={id === openId ? "reason" : "reason clamped"}>{reason ?? "No reason was given."}</span>
              </td>
              <td className="number wide-only">{attempts}</td>
              <td className="number wide-only">
                <Ago instant={failedAt} />
              </td>
            </tr>
            {id === openId && (
              <tr className="opened">
                <td colSpan={5}>
                  <FetchedMessage id={id} />
                </td>
              </tr>
            )}
          </Fragment>
        ))}
      </tbody>
    </table>
  );
}
