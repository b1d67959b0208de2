import { Signal, useSignal } from "../api/signal.js";

export type View = "overview" | "topics" | "tail" | "consumers";
/** Empty values are left out. True puts the name in with no value. */
export type Params = Record<string, string | true | undefined>;

/** Browsers refuse to rewrite the address as often as a held arrow key repeats. */
const REWRITE_EVERY_MS = 150;

const changes = new Signal();
let current = location.hash;
let rewriteTimer: ReturnType<typeof setTimeout> | undefined;

addEventListener("hashchange", () => {
  current = location.hash;
  changes.announce();
});

/** Views live in the fragment, which no proxy sees and no prefix changes. */
export function hrefOf(view: View, params: Params = {}): string {
  const pairs = Object.entries(params).flatMap(([name, value]) => (value ? [[name, value === true ? "" : value]] : []));
  const query = new URLSearchParams(pairs).toString();
  return `#/${view === "overview" ? "" : view}${query && `?${query}`}`;
}

export function go(href: string): void {
  location.hash = href;
}

/** For a change too small for the Back button. */
export function replace(href: string): void {
  current = href;
  if (rewriteTimer === undefined) rewriteAddress();
  changes.announce();
}

function rewriteAddress(): void {
  const written = current;
  history.replaceState(null, "", written);
  rewriteTimer = setTimeout(() => {
    rewriteTimer = undefined;
    // Unless a link has been followed since.
    if (current !== written && location.hash === written) rewriteAddress();
  }, REWRITE_EVERY_MS);
}

export function useRoute(): { view: string; params: URLSearchParams } {
  useSignal(changes);
  const [, view, query] = /^#?\/?([^?]*?)\/?(?:\?(.*))?$/s.exec(current) ?? [];
  return { view: view || "overview", params: new URLSearchParams(query) };
}
