import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { type Mutate, useAction } from "../api/use-action.js";
import { Form } from "./form.js";
import { toast } from "./toasts.js";

interface Props {
  title: string;
  /** The label of the button that does it. */
  verb: string;
  isDangerous?: boolean;
  /** Gives a sentence that says what was done. If it throws, the dialog stays open and says why. */
  action(mutate: Mutate): Promise<string>;
  onClose(): void;
  children: ReactNode;
}

/** Asks before an action. The focus starts on the first field, or else on Cancel, and goes back afterwards. */
export function Dialog({ title, verb, isDangerous, action, onClose, children }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { isBusy, problem, run } = useAction();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const submit = (): Promise<void> =>
    run(async (mutate) => {
      toast(await action(mutate));
      dialog.current?.close();
    });

  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <h2 id={titleId}>{title}</h2>
      <Form problem={problem} onSubmit={submit}>
        {children}
        <div className="buttons last">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" className={isDangerous ? "primary danger" : "primary"} aria-disabled={isBusy}>
            {verb}
          </button>
        </div>
      </Form>
    </dialog>
  );
}
