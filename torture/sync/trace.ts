import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { makeTempDirectory, trackProcess } from "../../bench/servers/leftovers.js";
import { freezeTree, signalAll } from "../../bench/servers/process-tree.js";

const CALLS = "read,recvfrom,write,writev,sendto,sendmsg,pwrite64,pwritev,fsync,fdatasync";

/** One trace of these processes and all under them while `work` runs, so that their calls are in one order. */
export async function traced<Result>(
  roots: readonly number[],
  work: () => Promise<Result>,
): Promise<{ trace: string; result: Result }> {
  const pids = roots.flatMap(freezeTree);
  signalAll(pids, "SIGCONT");
  const folder = makeTempDirectory();
  const path = join(folder.path, "trace");
  const flags = ["-f", "-y", "-s", "65536", "-e", `trace=${CALLS}`, "-o", path, "-p", pids.join(",")];
  const strace = spawn("strace", flags, { stdio: ["ignore", "ignore", "pipe"] });
  trackProcess(strace);
  const closed = once(strace, "close");
  try {
    await new Promise<void>((resolve, reject) => {
      let printed = "";
      strace.stderr.on("data", (text) => {
        printed += text;
        if (printed.includes(`Process ${pids.at(-1)} attached`)) resolve();
      });
      closed.then(() => reject(new Error(`strace did not attach: ${printed}`)), reject);
    });
    const result = await work();
    strace.kill("SIGINT");
    await closed;
    return { trace: await readFile(path, "utf8"), result };
  } finally {
    strace.kill("SIGKILL");
    await folder.remove();
  }
}
