import { createContext, type ReactNode, type Ref, use, useEffect, useId, useRef } from "react";
import type { Problem } from "../api/problem.js";
import { showHidden, Text } from "./text.js";

const ProblemContext = createContext<Problem | undefined>(undefined);

interface FormProps {
  problem: Problem | undefined;
  onSubmit(): void;
  className?: string;
  label?: string;
  children: ReactNode;
}

/** A problem is shown at its field, which takes the focus, or else below the form. */
export function Form({ problem, onSubmit, className = "form", label, children }: FormProps): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (problem !== undefined) form.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
  }, [problem]);

  return (
    <form
      ref={form}
      className={className}
      aria-label={label}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
      onKeyDown={(event) => {
        // Not from a button, which may be Cancel.
        if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.target instanceof HTMLButtonElement)
          return;
        event.preventDefault();
        onSubmit();
      }}
    >
      <ProblemContext value={problem}>{children}</ProblemContext>
      {problem !== undefined && problem.field === undefined && (
        <p ref={reveal} className="notice bad" role="alert">
          <Text>{problem.message}</Text>
        </p>
      )}
    </form>
  );
}

/** The `ref` of a notice at the end of a form, which may be out of sight when Enter is pressed further up. */
export function reveal(notice: HTMLElement | null): void {
  notice?.scrollIntoView({ block: "nearest" });
}

interface FieldProps {
  name: string;
  label: string;
  value: string;
  onChange(value: string): void;
  hint?: string;
  placeholder?: string;
  type?: "password";
  /** Makes it a text area. */
  rows?: number;
  /** Makes it a choice among these values, each with its label. */
  options?: Record<string, string>;
  autoFocus?: boolean;
  /** Of a text area. */
  ref?: Ref<HTMLTextAreaElement>;
}

/** Gives a function that makes the props of the `Field` for one of these texts. */
export function bindFields<Name extends string>(
  texts: Record<Name, string>,
  onChange: (changed: Partial<Record<Name, string>>) => void,
): (name: Name) => Pick<FieldProps, "name" | "value" | "onChange"> {
  return (name) => ({
    name,
    value: texts[name],
    onChange: (text) => onChange({ [name]: text } as Record<Name, string>),
  });
}

export function Field({ label, hint, onChange, options, ref, ...attributes }: FieldProps): ReactNode {
  const id = useId();
  const problem = use(ProblemContext);
  const mistake = problem?.field === attributes.name ? problem.message : undefined;
  const common = {
    ...attributes,
    id,
    "aria-invalid": mistake !== undefined,
    "aria-describedby": `${id}-note`,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
  };
  const asTyped = { ...common, autoComplete: "off", autoCapitalize: "off", spellCheck: false };
  return (
    <div className={`field field-${attributes.name}`}>
      <label htmlFor={id}>{label}</label>
      {options === undefined ? (
        attributes.rows === undefined ? (
          <input {...asTyped} />
        ) : (
          <textarea {...asTyped} ref={ref} />
        )
      ) : (
        <select {...common}>
          {Object.entries(options).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
      <p id={`${id}-note`} className={mistake ? "mistake" : "hint"} role={mistake ? "alert" : undefined}>
        {showHidden(mistake ?? hint ?? "")}
      </p>
    </div>
  );
}
