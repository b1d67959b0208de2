import { type ReactNode, useId } from "react";

interface CardProps {
  title: ReactNode;
  tools?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Card({ title, tools, className = "", children }: CardProps): ReactNode {
  const id = useId();
  return (
    <section className={`card ${className}`} aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {tools && <div className="buttons">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

/** Goes in a `<dl className="tiles">`. */
export function Tile({ label, note, children }: { label: string; note?: string; children: ReactNode }): ReactNode {
  return (
    <div className="tile">
      <dt>{label}</dt>
      <dd className="figure">{children}</dd>
      {note && <dd className="muted small">{note}</dd>}
    </div>
  );
}

/** Those with no value are left out. */
export function Facts({ facts }: { facts: [label: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value !== null)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
