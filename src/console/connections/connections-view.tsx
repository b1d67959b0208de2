import { type ReactNode, useState } from "react";
import { checkGrant } from "../../model/grants.js";
import { useRefusal } from "../api/grants.js";
import { useSession } from "../api/session.js";
import { type ConnectionFragment, ConnectionsDocument } from "../generated/operations.js";
import { Pager, usePage } from "../tables/paging.js";
import { SearchBox } from "../tables/searching.js";
import { ActionButton } from "../ui/action-button.js";
import { formatCount, formatSpan } from "../ui/format.js";
import { Elapsed } from "../ui/layout.js";
import { NameLink } from "../ui/name-link.js";
import { Empty, Loaded, Loading } from "../ui/states.js";
import { Name, Names, showHidden, Text } from "../ui/text.js";
import { Revocations } from "./revocations.js";
import { RevokeDialog } from "./revoke-dialog.js";

/** One socket may listen to thousands of topics. */
const NAMES_SHOWN = 5;

/** The broker answers a search by going through all connections. */
const SEARCH_POLL_MS = 10_000;

export function ConnectionsView({ params }: { params: URLSearchParams }): ReactNode {
  const contains = params.get("search") ?? "";
  /** Whose tokens the dialog opens with. Empty for nobody's. */
  const [revoking, setRevoking] = useState<string>();
  const refusal = useRefusal((caller) => checkGrant(caller, "admin", "revoke tokens"));
  const hasTokens = useSession().identity.token !== undefined;
  const page = usePage({
    query: ConnectionsDocument,
    size: 25,
    everyMs: contains === "" ? undefined : SEARCH_POLL_MS,
    variablesFor: (after, first) => ({ after, first, contains }),
    rowsOf: ({ connections }) => connections,
    cursorOf: ({ id }) => id,
  });

  function whyEmpty(): ReactNode {
    if (page.isLoading) return <Loading />;
    if (page.number > 1 || contains === "") return <Empty title="No more connections" />;
    return (
      <Empty title="No connection matches">
        None that is open has <Name>{contains}</Name> in its user, id, topics or consumers.
      </Empty>
    );
  }

  return (
    <div className="page">
      <div className="page-head">
        <h1>Connections</h1>
        {hasTokens && (
          <ActionButton refusal={refusal} onClick={() => setRevoking("")}>
            Revoke tokens…
          </ActionButton>
        )}
      </div>
      <div className="card">
        <div className="toolbar">
          <SearchBox label="Search connections" placeholder="Search by user, id, topic or consumer" />
          <Pager page={page} />
        </div>
        <Loaded from={page}>
          {(connections) =>
            connections.length > 0 ? <ConnectionTable connections={connections} onRevoke={setRevoking} /> : whyEmpty()
          }
        </Loaded>
      </div>
      {hasTokens && refusal === undefined && <Revocations />}
      {revoking !== undefined && <RevokeDialog user={revoking} onClose={() => setRevoking(undefined)} />}
    </div>
  );
}

interface TableProps {
  connections: readonly ConnectionFragment[];
  onRevoke(user: string): void;
}

function ConnectionTable({ connections, onRevoke }: TableProps): ReactNode {
  return (
    <table className="connections">
      <thead>
        <tr>
          <th>User</th>
          <th>Listening to</th>
          <th className="wide-only">Transport</th>
          <th className="number wide-only">Open for</th>
          <td />
        </tr>
      </thead>
      <tbody>
        {connections.map(({ id, user, transport, connectedAt, topics, consumers }) => (
          <tr key={id}>
            <th scope="row">
              {user === null ? <span className="muted">No token</span> : <Text className="name clamped">{user}</Text>}
              <code className="second-line">{id}</code>
            </th>
            <td>
              {topics.length === 0 ? (
                <span className="muted">Nothing</span>
              ) : (
                <Names names={topics.slice(0, NAMES_SHOWN)} />
              )}
              <More names={topics} />
              {consumers.length > 0 && (
                <span className="second-line">
                  As a worker of
                  {consumers.slice(0, NAMES_SHOWN).map((name) => (
                    <span key={name}>
                      {" "}
                      <NameLink view="consumers" name={name} />
                    </span>
                  ))}
                  <More names={consumers} />
                </span>
              )}
            </td>
            <td className="wide-only">{transport}</td>
            <td className="number wide-only">
              <Elapsed since={connectedAt} say={formatSpan} />
            </td>
            <td className="number">
              {user !== null && (
                <ActionButton
                  className="small danger"
                  label={`Revoke the tokens of ${showHidden(user)}`}
                  onClick={() => onRevoke(user)}
                >
                  Revoke…
                </ActionButton>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function More({ names }: { names: readonly string[] }): ReactNode {
  return (
    names.length > NAMES_SHOWN && <span className="muted"> and {formatCount(names.length - NAMES_SHOWN)} more</span>
  );
}
