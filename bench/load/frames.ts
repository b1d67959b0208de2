// WebSocket framing (RFC 6455), as far as a client of unfragmented, uncompressed messages needs it.

export const Opcode = { text: 0x1, close: 0x8, ping: 0x9, pong: 0xa } as const;

const FINAL = 0x80;
const MASKED = 0x80;
const LENGTH_IN_16_BITS = 126;
const LENGTH_IN_64_BITS = 127;
/** Not zero: `ws` skips unmasking for a zero key, which would spare the servers work that real clients cause. */
const MASK = Buffer.from([0x37, 0xfa, 0x21, 0x3d]);
const MASK_WORD = MASK.readInt32LE();

/** The payload is `bytes[start..end)`, and is valid only during the call. */
export type FrameHandler = (opcode: number, bytes: Buffer, start: number, end: number) => void;

/** Walks the frame headers in a stream of chunks, without allocating for each frame. */
export class FrameReader {
  /** The start of a frame that a later chunk completes. */
  private unfinished: { bytes: Buffer; missingBytes: number } | undefined;

  constructor(private readonly onFrame: FrameHandler) {}

  /** Keeps no reference to the chunk, so the caller may reuse its memory. */
  read(chunk: Buffer): void {
    let rest = chunk;
    if (this.unfinished) {
      // Joining the whole chunk on, instead of only what the frame lacks, took a third of a replay's CPU.
      const { bytes, missingBytes } = this.unfinished;
      this.walk(Buffer.concat([bytes, chunk.subarray(0, missingBytes)]));
      rest = chunk.subarray(missingBytes);
    }
    if (rest.length > 0) this.walk(rest);
  }

  private walk(bytes: Buffer): void {
    let offset = 0;
    // Unknown until a whole header has come.
    let missingBytes = Number.POSITIVE_INFINITY;
    while (offset + 2 <= bytes.length) {
      const flags = bytes[offset] as number;
      let length = bytes[offset + 1] as number;
      if ((flags & 0xf0) !== FINAL || length & MASKED) {
        throw new Error("The server sent a fragmented, compressed or masked frame.");
      }
      const start = offset + 2 + extendedLengthBytes(length);
      if (start > bytes.length) break;
      if (length === LENGTH_IN_16_BITS) length = bytes.readUInt16BE(offset + 2);
      else if (length === LENGTH_IN_64_BITS) length = Number(bytes.readBigUInt64BE(offset + 2));
      if (start + length > bytes.length) {
        missingBytes = start + length - bytes.length;
        break;
      }
      offset = start + length;
      this.onFrame(flags & 0x0f, bytes, start, offset);
    }
    this.unfinished = offset < bytes.length ? { bytes: Buffer.from(bytes.subarray(offset)), missingBytes } : undefined;
  }
}

export function encodeFrame(opcode: number, payload: string | Buffer): Buffer {
  const length = Buffer.byteLength(payload);
  const lengthCode = length < LENGTH_IN_16_BITS ? length : length < 0x10000 ? LENGTH_IN_16_BITS : LENGTH_IN_64_BITS;
  const start = 2 + extendedLengthBytes(lengthCode) + MASK.length;
  const frame = Buffer.allocUnsafe(start + length);
  frame[0] = FINAL | opcode;
  frame[1] = MASKED | lengthCode;
  if (lengthCode === LENGTH_IN_16_BITS) frame.writeUInt16BE(length, 2);
  else if (lengthCode === LENGTH_IN_64_BITS) frame.writeBigUInt64BE(BigInt(length), 2);
  frame.set(MASK, start - MASK.length);
  if (typeof payload === "string") frame.write(payload, start);
  else frame.set(payload, start);
  // Four bytes at a time, or masking large payloads would be most of the load's work.
  const view = new DataView(frame.buffer, frame.byteOffset + start, length);
  let index = 0;
  for (; index + 4 <= length; index += 4) view.setInt32(index, view.getInt32(index, true) ^ MASK_WORD, true);
  for (; index < length; index++) {
    frame[start + index] = (frame[start + index] as number) ^ (MASK[index & 3] as number);
  }
  return frame;
}

function extendedLengthBytes(lengthCode: number): number {
  if (lengthCode < LENGTH_IN_16_BITS) return 0;
  return lengthCode === LENGTH_IN_16_BITS ? 2 : 8;
}
