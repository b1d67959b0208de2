import { gql, type TypedDocumentNode } from "@apollo/client";
import { useSubscription } from "@apollo/client/react";
import type { Client } from "graphql-ws";
import { useEffect, useState } from "react";

const ORDERS: TypedDocumentNode<{ order: { number: number; dish: string } }> = gql`
  subscription Orders {
    order: orderPlaced { number dish }
  }
`;
const MOST_SHOWN = 120;

export function Kitchen({ socket }: { socket: Client }) {
  // By number, so an order that comes twice is shown once.
  const [dishes, setDishes] = useState(new Map<number, string>());
  const [failure, setFailure] = useState<Error>();
  const [state, setState] = useState("Connecting");
  useEffect(() => socket.on("connected", () => setState("Live")), [socket]);
  useEffect(() => socket.on("closed", () => setState("Reconnecting")), [socket]);

  useSubscription(ORDERS, {
    fetchPolicy: "no-cache",
    ignoreResults: true,
    onData: ({ data: { data } }) => data && setDishes((old) => new Map(old).set(data.order.number, data.order.dish)),
    onError: setFailure,
  });

  // Orders are numbered without holes, which is the only way that this page can know what it has missed.
  const received = [...dishes.keys()].sort((a, b) => a - b);
  const [first = 1, last = 0] = [received[0], received.at(-1)];
  const count = last - first + 1;
  const shown = Array.from({ length: Math.min(count, MOST_SHOWN) }, (_, index) => last - index).reverse();
  return (
    <main>
      <header>
        <h1>Kitchen</h1>
        <p role="status">{`${failure ? "Stopped" : state}, ${dishes.size} received, ${count - dishes.size} missed`}</p>
        <button type="button" disabled={state !== "Live"} onClick={() => socket.terminate()}>
          Cut the link
        </button>
      </header>
      {failure && <p role="alert">{failure.message}</p>}
      {count === 0 && <p>No orders yet.</p>}
      <ol>
        {shown.map((number) => (
          <li key={number} className={dishes.has(number) ? undefined : "missed"}>
            <b>{number}</b> {dishes.get(number) ?? "missed"}
          </li>
        ))}
      </ol>
    </main>
  );
}
