import type { ReactNode } from "react";
import { Signal, useSignal } from "../api/signal.js";

const SHOWN_MS = 5000;
const changes = new Signal();
let shown: string | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;

/** Says for a moment that something has worked. Failures stay where they happened. */
export function toast(text: string | undefined): void {
  shown = text;
  clearTimeout(timer);
  if (text !== undefined) timer = setTimeout(() => toast(undefined), SHOWN_MS);
  changes.announce();
}

export function Toasts(): ReactNode {
  useSignal(changes);
  return (
    <div className="toasts" role="status">
      {shown !== undefined && <p>{shown}</p>}
    </div>
  );
}
