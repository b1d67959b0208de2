import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import { badInput, messageOf, quote } from "../model/errors.js";
import type { TlsSettings } from "./settings.js";

export interface KeyPair {
  cert: string;
  key: string;
}

/** Undefined for plain HTTP. Throws unless the two can be served together. */
export function readKeyPair({ tlsCert, tlsKey }: TlsSettings): KeyPair | undefined {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined)
    throw badInput("--tls-cert and --tls-key go together. Give both, or neither.");
  const cert = readPem("--tls-cert", tlsCert, "a certificate", (pem) => new X509Certificate(pem));
  const key = readPem("--tls-key", tlsKey, "a private key", (pem) => {
    if (/BEGIN ENCRYPTED|Proc-Type: 4,ENCRYPTED/.test(pem)) return undefined;
    return createPrivateKey(pem);
  });
  if (key.parsed === undefined) throw badInput('--tls-key has a passphrase. Take it off with "openssl pkey".');
  if (!cert.parsed.checkPrivateKey(key.parsed)) {
    throw badInput(
      "--tls-key is not the key of the first certificate in --tls-cert. Give a pair that belongs together.",
    );
  }
  const pair = { cert: cert.pem, key: key.pem };
  try {
    createSecureContext(pair);
  } catch (error) {
    throw badInput(`--tls-cert and --tls-key cannot be used: ${messageOf(error)}.`);
  }
  return pair;
}

const FILE_TROUBLES: Record<string, string> = {
  ENOENT: "there is no such file",
  EACCES: "this user may not read it",
  EISDIR: "it is a folder",
};
/** A key in base64 can be mistaken for a path, and must not be shown. */
const MAX_SHOWN_PATH_LENGTH = 150;

function readPem<Parsed>(
  flag: string,
  given: string,
  wanted: string,
  parse: (pem: string) => Parsed,
): { pem: string; parsed: Parsed } {
  const isText = given.includes("-----BEGIN");
  const named = isText || given.length > MAX_SHOWN_PATH_LENGTH ? flag : `${flag} ${quote(given)}`;
  let pem: string;
  try {
    pem = (isText ? given : readFileSync(given, "utf8")).replace(/^\uFEFF/, "");
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    throw badInput(`Cannot read ${named}: ${FILE_TROUBLES[code] ?? code}.`);
  }
  try {
    return { pem, parsed: parse(pem) };
  } catch {
    throw badInput(`${named} is not ${wanted} in PEM form.`);
  }
}
