// Runs an image as an engine would: as process 1, not as root, on a read-only root, and in a network of its own.
import { chownSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { newFolder } from "../../support/database.js";
import { showMemoryLimit } from "../../support/limits/cgroup.js";
import { spawnProgram } from "../../support/process.js";
import { asUser, type Image, rootArguments } from "./image.js";

export interface Options {
  env?: Record<string, string>;
  /** Folders of this machine, by their paths in the container. Nothing else can be written. */
  volumes?: Record<string, string>;
  memoryLimit?: number;
  /** Shares this machine's network, and then has these names for its loopback address. */
  hostNames?: string[];
}

export function newVolume({ user }: Image) {
  const folder = newFolder();
  chownSync(folder, ...(user.split(":").map(Number) as [number, number]));
  return folder;
}

export function runContainer(image: Image, { env = {}, volumes = {}, memoryLimit, hostNames }: Options = {}) {
  const files = newFolder();
  writeFileSync(join(files, "hosts"), `127.0.0.1 localhost ${hostNames?.join(" ") ?? ""}\n`);
  for (const path of Object.keys(volumes)) mkdirSync(join(image.root, path), { recursive: true });
  const sandbox = [
    ...["bwrap", ...rootArguments(image, "--ro-bind"), "--unshare-pid", "--as-pid-1", "--chdir", image.workdir],
    ...["--ro-bind", join(files, "hosts"), "/etc/hosts"],
    ...(memoryLimit === undefined ? [] : showMemoryLimit(memoryLimit)),
    ...Object.entries(volumes).flatMap(([path, folder]) => ["--bind", folder, path]),
    ...["--clearenv", ...Object.entries({ ...image.env, ...env }).flatMap((pair) => ["--setenv", ...pair])],
  ];
  const user = asUser(image);
  const network = hostNames === undefined ? ["--unshare-net"] : [];
  const main = spawnProgram([...sandbox, ...network, ...user, ...image.entrypoint, ...image.cmd]);
  const { child, output, exited } = main;
  const firstProcess = () => Number.parseInt(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8"), 10);
  // bwrap cannot end another user's process, and the end of process 1 ends all the others.
  onTestFinished(() => {
    const pid = child.exitCode === null ? firstProcess() : undefined;
    if (pid) process.kill(pid, "SIGKILL");
  });
  const exec = (...command: string[]) =>
    spawnProgram(["nsenter", `--net=/proc/${firstProcess()}/ns/net`, ...sandbox, ...user, ...command]).exited;
  const started = new Promise<void>((resolve) => {
    child.stdout.on("data", () => output.stdout.includes("Tailwater is ready") && resolve());
  });
  return {
    output,
    exited,
    exec,
    ready: () =>
      Promise.race([started, exited.then(() => Promise.reject(new Error(`It ended: ${JSON.stringify(output)}`)))]),
    health: async () => (await exec(...image.healthcheck)).code,
    stop() {
      process.kill(firstProcess(), "SIGTERM");
      return exited;
    },
  };
}
