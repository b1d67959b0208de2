import type { ReactNode } from "react";
import { hrefOf } from "../app/route.js";
import { Text } from "./text.js";

/** A topic's, pattern's or consumer's name, which leads to its details. */
export function NameLink({ view, name }: { view: "topics" | "consumers"; name: string }): ReactNode {
  return (
    <a className="name" href={hrefOf(view, { name })}>
      <Text>{name}</Text>
    </a>
  );
}
