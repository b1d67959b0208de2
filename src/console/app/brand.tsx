import type { ReactNode } from "react";

export function Brand(): ReactNode {
  return (
    <span className="brand">
      <img src="assets/icon.svg" alt="" width="26" height="26" />
      Tailwater
    </span>
  );
}
