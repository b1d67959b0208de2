import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import type { Delivery, Message } from "../../../client/index.js";
import { payloadKindOf } from "../../../model/content-type.js";
import { quote } from "../../../model/errors.js";
import { CommandError, EXIT_CODES } from "../../output/exit-codes.js";
import { exactMessage } from "../../output/message-format.js";
import { escapeControls, toJsonLine, write } from "../../output/output.js";

export type RunResult =
  { kind: "succeeded" } | { kind: "failed"; reason: string; wasKilled: boolean } | { kind: "not started" };

const KEPT_STDERR_BYTES = 1000;
const LEFTOVER_CHECK_MS = 200;
const HAS_PROCESS_GROUPS = process.platform !== "win32";
const START_ERRORS: Record<string, string> = { ENOENT: "it was not found", EACCES: "it is not executable" };

/** The user's command, which is run once for each message. */
export class Program {
  readonly #children = new Set<ChildProcess>();

  /** `onFatalError` is called if the command cannot be started, or if nobody reads its output any more. */
  constructor(
    private readonly file: string,
    private readonly args: readonly string[],
    private readonly onFatalError: (error: unknown) => void,
  ) {}

  get running(): number {
    return this.#children.size;
  }

  async run(input: string | Buffer, variables: NodeJS.ProcessEnv): Promise<RunResult> {
    let child: ChildProcess;
    try {
      child = await this.#start(variables);
    } catch (error) {
      const { code = "", message } = error as NodeJS.ErrnoException;
      const cause = START_ERRORS[code] ?? message;
      this.onFatalError(new CommandError(EXIT_CODES.cannotStart, `Cannot start ${quote(this.file)}: ${cause}.`));
      return { kind: "not started" };
    }
    this.#children.add(child);
    // A command need not read its input.
    child.stdin?.on("error", () => {}).end(input);
    const stderrTail = this.#forwardOutput(child);
    await ended(child);
    this.#children.delete(child);
    const { exitCode, signalCode } = child;
    if (exitCode === 0) return { kind: "succeeded" };
    const ending = signalCode === null ? `exit status ${exitCode}` : `killed by ${signalCode}`;
    return {
      kind: "failed",
      reason: [ending, stderrTail()].filter(Boolean).join(": "),
      wasKilled: signalCode !== null,
    };
  }

  killAll(): void {
    for (const { pid } of this.#children) {
      try {
        if (pid !== undefined) process.kill(HAS_PROCESS_GROUPS ? -pid : pid, "SIGKILL");
      } catch {
        // It has just ended by itself.
      }
    }
  }

  async #start(variables: NodeJS.ProcessEnv): Promise<ChildProcess> {
    const child = spawn(this.file, this.args, {
      env: { ...process.env, ...variables },
      // We copy its output to a piped stdout ourselves. Otherwise a closed pipe would make every message fail.
      stdio: ["pipe", process.stdout.isTTY ? "inherit" : "pipe", "pipe"],
      // In a group of its own, it does not get the Ctrl-C that asks us to wait for it.
      detached: HAS_PROCESS_GROUPS,
    });
    await once(child, "spawn");
    return child;
  }

  /** Returns a function that gives the last bytes of its stderr. */
  #forwardOutput({ stdout, stderr }: ChildProcess): () => string {
    let kept = Buffer.alloc(0);
    stdout?.on("data", (chunk: Buffer) => {
      stdout.pause();
      write(chunk)
        .catch(this.onFatalError)
        .then(() => stdout.resume());
    });
    stderr?.on("data", (chunk: Buffer) => {
      kept = Buffer.concat([kept, chunk]).subarray(-KEPT_STDERR_BYTES);
      stderr.pause();
      process.stderr.write(chunk, () => stderr.resume());
    });
    return () => kept.toString().trim();
  }
}

/** Waits for its exit and its output, but not for something that it left running with the same pipes. */
async function ended(child: ChildProcess): Promise<void> {
  const pipes = [child.stdout, child.stderr].filter((pipe) => pipe !== null) as Socket[];
  let timer: NodeJS.Timeout | undefined;
  await new Promise<void>((resolve) => {
    child.once("close", () => resolve());
    child.once("exit", () => {
      timer = setInterval(() => pipes.some((pipe) => pipe.isPaused()) || resolve(), LEFTOVER_CHECK_MS);
    });
  });
  clearInterval(timer);
  for (const pipe of pipes) if (!pipe.destroyed) pipe.unref();
}

/** Well under what systems allow for one variable. */
const MAX_KEY_LENGTH = 16_384;

/** What a command reads on its stdin. */
export function inputFor(message: Message, isPayloadOnly: boolean): string | Buffer {
  if (!isPayloadOnly) return `${toJsonLine(exactMessage(message))}\n`;
  const kind = payloadKindOf(message.contentType);
  if (kind === "json") return `${escapeControls(message.payloadText)}\n`;
  const text = (message.payload as string | null) ?? "";
  return kind === "text" ? text : Buffer.from(text, "base64");
}

/** None is the variable of a flag, so that a command which runs `tailwater publish` inherits no key by accident. */
export function variablesFor(consumer: string, { message, attempt }: Delivery): NodeJS.ProcessEnv {
  const { id, topic, key } = message;
  // Such a key would keep the command from starting, and one message would stop every worker.
  const isUsable = key !== null && !key.includes("\0") && key.length <= MAX_KEY_LENGTH;
  return {
    TAILWATER_CONSUMER: consumer,
    TAILWATER_MESSAGE_ID: id,
    TAILWATER_MESSAGE_TOPIC: topic,
    TAILWATER_MESSAGE_KEY: isUsable ? key : undefined,
    TAILWATER_MESSAGE_ATTEMPT: String(attempt),
  };
}
