import { type ReactNode, useEffect, useState } from "react";
import { formatDateTime, formatSpan } from "./format.js";

export function Ago({ instant }: { instant: string | null }): ReactNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);

  if (instant === null) return <span className="muted">never</span>;
  const ms = now - Date.parse(instant);
  return (
    <time dateTime={instant} title={formatDateTime(instant)}>
      {ms < 5000 ? "just now" : `${formatSpan(ms)} ago`}
    </time>
  );
}
