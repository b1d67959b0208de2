/** `start` and `end` are lines of the trace, which differ if another thread's calls came between. */
export interface SystemCall {
  name: string;
  /** What the file descriptor is: a path, or "socket:[…]". */
  target: string;
  /** The arguments, with quotes escaped. */
  text: string;
  hasSucceeded: boolean;
  start: number;
  end: number;
}

const BEGINNING = /^(\d+) +(\w+)\(\d+<([^>]*)>(.*)$/;
const RESUMPTION = /^(\d+) +<\.\.\. \w+ resumed>(.*)$/;
const UNFINISHED = "<unfinished ...>";

/** Reads the output of `strace -f -y`, in the order in which the calls began. */
export function parseTrace(trace: string): SystemCall[] {
  const calls: SystemCall[] = [];
  const openByThread = new Map<string, SystemCall>();
  const finish = (call: SystemCall, rest: string, end: number): unknown =>
    Object.assign(call, { text: call.text + rest, hasSucceeded: / = \d+$/.test(rest), end });

  for (const [index, line] of trace.split("\n").entries()) {
    const [, resumedThread = "", rest = ""] = RESUMPTION.exec(line) ?? [];
    const resumed = openByThread.get(resumedThread);
    if (resumed !== undefined) finish(resumed, rest, index + 1);
    openByThread.delete(resumedThread);

    const [, thread = "", name, target = "", text = ""] = BEGINNING.exec(line) ?? [];
    if (name === undefined) continue;
    const isUnfinished = text.endsWith(UNFINISHED);
    const call = { name, target, text: "", hasSucceeded: false, start: index + 1, end: Number.POSITIVE_INFINITY };
    calls.push(call);
    if (isUnfinished) openByThread.set(thread, Object.assign(call, { text }));
    else finish(call, text, index + 1);
  }
  return calls;
}
