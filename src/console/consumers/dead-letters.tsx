import { type ReactNode, useState } from "react";
import { usePolled } from "../api/use-polled.js";
import { DeadLettersDocument, DiscardDocument, RedriveDocument } from "../generated/operations.js";
import { Dialog } from "../ui/dialog.js";
import { formatCount, plural } from "../ui/format.js";
import { Card } from "../ui/layout.js";
import { Empty, Loaded } from "../ui/states.js";
import { DeadLetterTable } from "./dead-letter-table.js";

const PAGE_SIZE = 25;

const CLEARINGS = {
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
type Verb = keyof typeof CLEARINGS;

export function DeadLetters({ consumer, count }: { consumer: string; count: number }): ReactNode {
  /** For each page before this one, its last id and the number of letters up to there. */
  const [pages, setPages] = useState<{ after: string; passed: number }[]>([]);
  const [ticked, setTicked] = useState<readonly string[]>([]);
  /** Fixed when it is asked, so that what is done is what was confirmed. Null ids mean all. */
  const [asked, setAsked] = useState<{ verb: Verb; messageIds: string[] | null }>();
  const { after = null, passed = 0 } = pages.at(-1) ?? {};
  const query = usePolled(DeadLettersDocument, { name: consumer, first: PAGE_SIZE, after });
  const letters = query.data?.consumer?.deadLetters ?? [];
  const chosen = letters.map(({ message }) => message.id).filter((id) => ticked.includes(id));
  const lastId = letters.at(-1)?.message.id;
  const hasNext = lastId !== undefined && passed + letters.length < count;

  const tools = (Object.keys(CLEARINGS) as Verb[]).map((verb) => (
    <button key={verb} type="button" onClick={() => setAsked({ verb, messageIds: chosen.length > 0 ? chosen : null })}>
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
      {asked && (
        <Dialog
          title={`${asked.verb} ${asked.messageIds ? plural(asked.messageIds.length, "dead letter") : "all dead letters"}?`}
          verb={asked.verb}
          isDangerous={asked.verb === "Discard"}
          onClose={() => setAsked(undefined)}
          action={async (mutate) => {
            const { document, done } = CLEARINGS[asked.verb];
            const result = await mutate(document, { consumer, messageIds: asked.messageIds });
            setTicked([]);
            if (asked.messageIds === null) setPages([]);
            return `${done} ${plural(result.count, "dead letter")}.`;
          }}
        >
          <p>{CLEARINGS[asked.verb].effect}</p>
        </Dialog>
      )}
    </Card>
  );
}
