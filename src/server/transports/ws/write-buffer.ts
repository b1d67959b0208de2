import { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { TLSSocket } from "node:tls";
import { fitPage } from "../../../runtime/memory-limit.js";

/** Enough for a page of results. */
const SHARED_BYTES = 320 * 1024;

let shared: Buffer | undefined;

/**
 * Writes what `fill` returns, which begins with the buffer that it allocates. The system usually takes a whole write to a plain socket at once,
 * so one buffer serves them all, until a socket has to keep it. A new one for each write costs more than filling it.
 */
export function writeTo(socket: Duplex, fill: (allocate: (bytes: number) => Buffer) => Buffer[]): void {
  const mayShare = socket instanceof Socket && !(socket instanceof TLSSocket) && socket.writableLength === 0;
  const parts = fill(mayShare ? allocateShared : Buffer.allocUnsafe);
  for (const part of parts) socket.write(part);
  if (socket.writableLength > 0 && parts[0]?.buffer === shared?.buffer) shared = undefined;
}

function allocateShared(bytes: number): Buffer {
  // A socket that keeps a small page would keep the whole buffer, which is too much while memory is short.
  if (bytes > SHARED_BYTES || fitPage(SHARED_BYTES) < SHARED_BYTES) return Buffer.allocUnsafe(bytes);
  shared ??= Buffer.allocUnsafeSlow(SHARED_BYTES);
  return shared.subarray(0, bytes);
}
