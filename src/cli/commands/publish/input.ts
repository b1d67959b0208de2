import { createReadStream, fstatSync, openSync, type Stats } from "node:fs";
import { Socket } from "node:net";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { decodeText } from "../../../model/decode.js";
import { badInput, quote } from "../../../model/errors.js";
import { hint } from "../../output/output.js";

export interface Input {
  stream: Readable;
  /** In bytes, where it is known. */
  size?: number;
  /** Set for an argument, which is text already, whatever charset --content-type states. */
  charset?: string;
}

const STDIN = 0;
const FILE_CHUNK_BYTES = 1024 * 1024;

/** A file, or stdin if there is none or it is "-". */
export function openInput(path = "-"): Input {
  const fd = path === "-" ? STDIN : openFile(path);
  const stats: Stats = fstatSync(fd);
  if (stats.isDirectory()) throw badInput(`${quote(path)} is a folder. Name a file.`);
  if (stats.isFile())
    return { stream: createReadStream("", { fd, highWaterMark: FILE_CHUNK_BYTES }), size: stats.size };
  if (fd === STDIN) {
    if (process.stdin.isTTY) hint("Reading from the terminal. End with Ctrl-D.");
    return { stream: process.stdin };
  }
  // A file stream's read of a quiet pipe cannot be cancelled, and would keep the process from ending.
  return { stream: stats.isFIFO() ? new Socket({ fd, writable: false }) : createReadStream("", { fd }) };
}

/** All of a file, or of stdin for "-", with its name for messages. */
export async function readText(path: string, { isJson = false } = {}): Promise<{ name: string; text: string }> {
  const name = path === "-" ? "stdin" : path;
  return { name, text: decodeText(await buffer(openInput(path).stream), { subject: name, isJson }) };
}

function openFile(path: string): number {
  try {
    return openSync(path, "r");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw badInput(`Cannot read ${quote(path)}: ${code === "ENOENT" ? "there is no such file" : code}.`);
  }
}
