import { badInput, quote } from "../../../model/errors.js";

/** Reads `tcp://HOST:PORT`. As in ZeroMQ, `*` is every interface, or any free port. */
export function parseAddress(text: string): { host: string; port: number } {
  const [, bracketed, plain, port] =
    /^tcp:\/\/(?:\[([\da-f:.]+)\]|([\w.-]+|\*)):(\d{1,5}|\*)\/?$/i.exec(text.trim()) ?? [];
  const host = bracketed ?? plain;
  if (host === undefined || Number(port) > 65_535) {
    throw badInput(`--zeromq ${quote(text)} is not a TCP address. Write one such as tcp://127.0.0.1:4001.`);
  }
  return { host: host === "*" ? "0.0.0.0" : host, port: port === "*" ? 0 : Number(port) };
}
