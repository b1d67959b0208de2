import { Fragment, type ReactNode, useState } from "react";
import type { DeadLettersQuery } from "../generated/operations.js";
import { Ago } from "../ui/ago.js";
import { Icon } from "../ui/icon.js";
import { FetchedMessage } from "../ui/message-detail.js";

interface Props {
  letters: NonNullable<DeadLettersQuery["consumer"]>["deadLetters"];
  ticked: readonly string[];
  onTick(ids: readonly string[]): void;
}

export function DeadLetterTable({ letters, ticked, onTick }: Props): ReactNode {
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
