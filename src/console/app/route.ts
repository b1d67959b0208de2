import { useMemo, useSyncExternalStore } from "react";

export type View = "overview" | "topics" | "tail" | "consumers";
export type Params = Record<string, string | readonly string[] | undefined>;

/** Views live in the fragment, which no proxy sees and no prefix changes. */
export function hrefOf(view: View, params: Params = {}): string {
  const pairs = Object.entries(params).flatMap(([name, value]) =>
    [value ?? []].flat().flatMap((each) => (each === "" ? [] : [[name, each]])),
  );
  const query = new URLSearchParams(pairs).toString();
  return `#/${view === "overview" ? "" : view}${query && `?${query}`}`;
}

export function go(href: string): void {
  location.hash = href;
}

/** For a change too small for the Back button. */
export function replace(href: string): void {
  history.replaceState(null, "", href);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function useRoute(): { view: string; params: URLSearchParams } {
  const hash = useSyncExternalStore(onHashChange, () => location.hash);
  return useMemo(() => {
    const [, view, query] = /^#?\/?([^?]*?)\/?(?:\?(.*))?$/s.exec(hash) ?? [];
    return { view: view || "overview", params: new URLSearchParams(query) };
  }, [hash]);
}

function onHashChange(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}
