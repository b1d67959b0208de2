import type { ReactNode } from "react";
import { toast } from "./toasts.js";

export function CopyButton({ text, what }: { text: string; what: string }): ReactNode {
  // Browsers keep the clipboard from pages on plain HTTP, other than on loopback.
  if (!isSecureContext) return null;
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => toast(`Copied the ${what}.`),
      () => toast("The browser did not allow copying."),
    );
  return (
    <button type="button" className="small" aria-label={`Copy the ${what}`} onClick={copy}>
      Copy
    </button>
  );
}
