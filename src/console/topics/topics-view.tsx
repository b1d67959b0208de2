import { type ReactNode, useEffect, useState } from "react";
import { hasWildcard } from "../../model/topics/topics.js";
import { hrefOf, replace } from "../app/route.js";
import { Icon } from "../ui/icon.js";
import { Card } from "../ui/layout.js";
import { PolicyList } from "./policy-list.js";
import { PatternDetail, TopicDetail } from "./topic-detail.js";
import { TopicTree } from "./topic-tree.js";

const TYPING_PAUSE_MS = 200;

export function TopicsView({ params }: { params: URLSearchParams }): ReactNode {
  const search = params.get("search") ?? "";
  const name = params.get("name") ?? undefined;
  const [typed, setTyped] = useState(search);
  const [revision, setRevision] = useState(0);
  const select = (chosen?: string): void => replace(hrefOf("topics", { search, name: chosen }));

  useEffect(() => setTyped((text) => (text.trim() === search ? text : search)), [search]);
  useEffect(() => {
    if (typed.trim() === search) return;
    const timer = setTimeout(() => replace(hrefOf("topics", { search: typed.trim(), name })), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, search, name]);

  return (
    <div className="page filled">
      <div className="page-head">
        <h1>Topics</h1>
      </div>
      <div className="split">
        <div className="card list-card">
          <header>
            <input
              type="search"
              aria-label="Search topics"
              placeholder="Search by name, or by a pattern such as orders.*.paid"
              spellCheck={false}
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
            />
            {hasWildcard(search) && (
              <button type="button" aria-label="Show this pattern's policy" onClick={() => select(search)}>
                Policy
              </button>
            )}
          </header>
          <TopicTree key={search} search={search} selected={name} onSelect={select} revision={revision} />
        </div>
        {name === undefined ? (
          <PolicyList />
        ) : (
          <Card
            key={name}
            className="side"
            title={<span className="name">{name}</span>}
            tools={
              <button type="button" className="quiet" aria-label="Hide the details" onClick={() => select()}>
                <Icon name="close" />
              </button>
            }
          >
            {hasWildcard(name) ? (
              <PatternDetail pattern={name} />
            ) : (
              <TopicDetail name={name} onChange={() => setRevision(revision + 1)} />
            )}
          </Card>
        )}
      </div>
    </div>
  );
}
