import { gql, type TypedDocumentNode } from "@apollo/client";
import { useMutation, useSubscription } from "@apollo/client/react";
import { useState, useSyncExternalStore } from "react";
import type { Connection } from "tailwater/client";

interface Post {
  id: string;
  payload: unknown;
  createdAt: string;
}

const POSTS: TypedDocumentNode<{ post: Post }> = gql`
  subscription Posts {
    post: messages(topics: ["feed"], lastMessageId: "0") { id payload createdAt }
  }
`;
const SEND = gql`
  mutation Send($text: JSON) {
    publish(input: { topic: "feed", payload: $text }) { id }
  }
`;
const MOST_SHOWN = 2000;
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

export function Feed({ connection }: { connection: Connection }) {
  const [posts, setPosts] = useState<Post[]>([]);
  const [failure, setFailure] = useState<Error>();
  const { status, error: linkError } = useSyncExternalStore(connection.subscribe, () => connection.state);
  const [send, sending] = useMutation(SEND);

  // onData hears of every message. The hook's own `data` would skip some of a burst.
  useSubscription(POSTS, {
    fetchPolicy: "no-cache",
    ignoreResults: true,
    onData: ({ data: { data } }) => data && setPosts((earlier) => [data.post, ...earlier].slice(0, MOST_SHOWN)),
    onError: setFailure,
  });

  const problem = failure ?? sending.error;
  const state = status === "connected" ? "Live" : linkError ? "Reconnecting" : "Connecting";
  return (
    <main>
      <header>
        <h1>Feed</h1>
        <p role="status">{`${failure ? "Stopped" : state}, ${posts.length} shown`}</p>
      </header>
      <form action={(form) => void send({ variables: { text: form.get("text") } }).catch(() => {})}>
        <input name="text" aria-label="Message" placeholder="Say something" autoComplete="off" required />
        <button type="submit">Send</button>
      </form>
      {problem && <p role="alert">{problem.message}</p>}
      {posts.length === 0 && state === "Live" && <p>No messages yet.</p>}
      <ol>
        {posts.map(({ id, payload, createdAt }) => (
          <li key={id}>
            <time dateTime={createdAt}>{TIME.format(new Date(createdAt))}</time>
            <span>{typeof payload === "string" ? payload : JSON.stringify(payload)}</span>
          </li>
        ))}
      </ol>
    </main>
  );
}
