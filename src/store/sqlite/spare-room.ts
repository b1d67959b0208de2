import { randomBytes } from "node:crypto";
import { closeSync, ftruncateSync, openSync, rmSync, writeSync } from "node:fs";
import { constants } from "node:os";

const CHUNK_BYTES = 256 * 1024;

/**
 * Disk space that is taken while there is plenty and given back when there is none, since other programs do not respect
 * our reserve. It is a file with no name, so the system takes it back however the process ends.
 */
export class SpareRoom {
  bytes = 0;
  #descriptor: number | undefined;

  constructor(private readonly databasePath: string) {}

  /** Takes what it can get, in whole chunks. */
  growTo(bytes: number): void {
    if (this.bytes + CHUNK_BYTES > bytes) return;
    // A file system that compresses would store zeros in no room.
    const chunk = randomBytes(CHUNK_BYTES);
    try {
      this.#descriptor ??= this.#openNameless();
      while (this.bytes + CHUNK_BYTES <= bytes)
        this.bytes += writeSync(this.#descriptor, chunk, 0, CHUNK_BYTES, this.bytes);
    } catch {
      // The broker works without it.
    }
  }

  giveBack(bytes = this.bytes): void {
    this.bytes = Math.max(this.bytes - bytes, 0);
    if (this.#descriptor !== undefined) ftruncateSync(this.#descriptor, this.bytes);
  }

  /** Whether a file of `size` is kept from growing, by the disk, a quota or a limit on the size of files. */
  isRefusedAt(size: number): boolean {
    let probe: number | undefined;
    try {
      probe = this.#openNameless();
      writeSync(probe, "x", size);
      return false;
    } catch (error) {
      const { code, errno } = error as NodeJS.ErrnoException;
      // Node has a number for a quota, but no name.
      return code === "ENOSPC" || code === "EFBIG" || errno === -constants.errno.EDQUOT;
    } finally {
      if (probe !== undefined) closeSync(probe);
    }
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
  }

  #openNameless(): number {
    const path = `${this.databasePath}-spare-${randomBytes(4).toString("hex")}`;
    const descriptor = openSync(path, "wx", 0o600);
    rmSync(path);
    return descriptor;
  }
}
