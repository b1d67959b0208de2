import { randomBytes } from "node:crypto";
import { closeSync, ftruncateSync, openSync, rmSync, writeSync } from "node:fs";
import { constants } from "node:os";

const CHUNK_BYTES = 256 * 1024;

/**
 * A file that takes up disk space while there is plenty, and releases it when the disk is full. Other programs ignore
 * our reserve, so this is the only way to keep some. The file is unlinked, so its space is freed however the process
 * ends.
 */
export class ReserveFile {
  bytes = 0;
  #descriptor: number | undefined;

  constructor(private readonly databasePath: string) {}

  /** Grows in whole chunks, as far as the disk allows. */
  growTo(bytes: number): void {
    if (this.bytes + CHUNK_BYTES > bytes) return;
    // Random bytes, since zeros would take no space on a compressing file system.
    const chunk = randomBytes(CHUNK_BYTES);
    try {
      this.#descriptor ??= this.#openUnlinked();
      while (this.bytes + CHUNK_BYTES <= bytes)
        this.bytes += writeSync(this.#descriptor, chunk, 0, CHUNK_BYTES, this.bytes);
    } catch {
      // The broker works without it.
    }
  }

  release(bytes = this.bytes): void {
    this.bytes = Math.max(this.bytes - bytes, 0);
    if (this.#descriptor !== undefined) ftruncateSync(this.#descriptor, this.bytes);
  }

  /** Whether a file of `size` is kept from growing, by the disk, a quota or a limit on the size of files. */
  isRefusedAt(size: number): boolean {
    let probe: number | undefined;
    try {
      probe = this.#openUnlinked();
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

  #openUnlinked(): number {
    const path = `${this.databasePath}-spare-${randomBytes(4).toString("hex")}`;
    const descriptor = openSync(path, "wx", 0o600);
    rmSync(path);
    return descriptor;
  }
}
