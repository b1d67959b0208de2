import { execFile } from "node:child_process";
import { existsSync, mkdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { makeTempDirectory, trackMount } from "../../bench/servers/leftovers.js";

/** The file is sparse, so only what is written takes room. */
const SIZE = "8G";

export const canCutPower: boolean = process.getuid?.() === 0 && existsSync("/dev/loop-control");

/** An ext4 file system in a loop device. The device's file has only what has left the file system's cache. */
export class Disk {
  readonly #folder = makeTempDirectory();
  readonly #image = join(this.#folder.path, "image");
  readonly path = join(this.#folder.path, "mounted");
  readonly #untrack = trackMount(this.path);

  private constructor() {}

  static async make(): Promise<Disk> {
    if (!canCutPower) throw new Error("Power cuts need root, and Linux's loop devices.");
    const disk = new Disk();
    mkdirSync(disk.path);
    // Postgres runs as another user.
    await run("chmod", "755", disk.#folder.path);
    // Few inodes, a small journal and no filling of tables in the background keep the copies quick.
    await run("mkfs.ext4", "-q", "-N", "20000", "-J", "size=16", "-E", "lazy_itable_init=0", disk.#image, SIZE);
    await disk.#mount();
    return disk;
  }

  /** Loses all that has not been synced. End the programs that use the disk first, with SIGKILL. */
  async cutPower(): Promise<void> {
    const copy = `${this.#image}.copy`;
    const changedAt = (): bigint => statSync(this.#image, { bigint: true }).mtimeNs;
    // A copy that the kernel's own write-back ran through would be of no single moment.
    for (let before = -1n; before !== changedAt(); ) {
      before = changedAt();
      await run("cp", "--sparse=always", this.#image, copy);
    }
    await this.#unmount();
    renameSync(copy, this.#image);
    await this.#mount();
  }

  async remove(): Promise<void> {
    await this.#unmount();
    this.#untrack();
    await this.#folder.remove();
  }

  #mount(): Promise<unknown> {
    return run("mount", "-o", "loop,discard", this.#image, this.path);
  }

  /** Lazily, since a killed process takes a moment to let go of its files. */
  #unmount(): Promise<unknown> {
    return run("umount", "--lazy", this.path);
  }
}

function run(program: string, ...args: string[]): Promise<unknown> {
  return promisify(execFile)(program, args);
}
