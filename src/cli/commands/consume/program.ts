import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { quote } from "../../../model/errors.js";
import { EXIT_CODES, Failure } from "../../output/exit-codes.js";
import { write } from "../../output/output.js";

export type Outcome =
  { kind: "succeeded" } | { kind: "failed"; reason: string; wasKilled: boolean } | { kind: "not started" };

const KEPT_STDERR_BYTES = 1000;
const LEFTOVER_CHECK_MS = 200;
const HAS_PROCESS_GROUPS = process.platform !== "win32";
const START_FAULTS: Record<string, string> = { ENOENT: "it was not found", EACCES: "it is not executable" };

/** The user's command, which is run once for each message. */
export class Program {
  readonly #children = new Set<ChildProcess>();

  /** `onFault` hears that there is no point in going on: it cannot be started, or nobody reads its output. */
  constructor(
    private readonly file: string,
    private readonly args: readonly string[],
    private readonly onFault: (error: unknown) => void,
  ) {}

  get running(): number {
    return this.#children.size;
  }

  async run(input: string | Buffer, variables: NodeJS.ProcessEnv): Promise<Outcome> {
    let child: ChildProcess;
    try {
      child = await this.#start(variables);
    } catch (error) {
      const { code = "", message } = error as NodeJS.ErrnoException;
      const cause = START_FAULTS[code] ?? message;
      this.onFault(new Failure(EXIT_CODES.cannotStart, `Cannot start ${quote(this.file)}: ${cause}.`));
      return { kind: "not started" };
    }
    this.#children.add(child);
    // A command need not read its input.
    child.stdin?.on("error", () => {}).end(input);
    const lastWords = this.#forwardOutput(child);
    await ended(child);
    this.#children.delete(child);
    const { exitCode, signalCode } = child;
    if (exitCode === 0) return { kind: "succeeded" };
    const ending = signalCode === null ? `exit status ${exitCode}` : `killed by ${signalCode}`;
    return { kind: "failed", reason: [ending, lastWords()].filter(Boolean).join(": "), wasKilled: signalCode !== null };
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
      // A pipe is written through us, so that its closing is not taken for a failure of every message.
      stdio: ["pipe", process.stdout.isTTY ? "inherit" : "pipe", "pipe"],
      // In a group of its own, it does not get the Ctrl-C that asks us to wait for it.
      detached: HAS_PROCESS_GROUPS,
    });
    await once(child, "spawn");
    return child;
  }

  /** Gives a function that tells the end of its stderr. */
  #forwardOutput({ stdout, stderr }: ChildProcess): () => string {
    let kept = Buffer.alloc(0);
    stdout?.on("data", (chunk: Buffer) => {
      stdout.pause();
      write(chunk)
        .catch(this.onFault)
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
