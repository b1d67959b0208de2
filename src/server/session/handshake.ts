import type { IncomingMessage } from "node:http";
import { CloseCode } from "graphql-ws";
import type { Caller } from "../../model/grants.js";
import type { Authenticated } from "../access/authenticator.js";
import { credentialsOf } from "../access/credentials.js";
import { tooManyBytes, tooSlow } from "../access/pre-auth-limits.js";
import type { Services } from "../services.js";
import { MESSAGE_TOO_BIG, TRY_AGAIN_LATER } from "./close-codes.js";

export interface Applicant {
  /** The socket is not let in, and must be closed with `code`. */
  refuse(code: number, error: unknown): void;
  /** Its token has run out. */
  expire(): void;
}

/** Lets one socket in, and bounds the time and the bytes that it may take until then. */
export class Handshake {
  #request: IncomingMessage | undefined;
  #deadline: NodeJS.Timeout | undefined;
  #pass: Authenticated | undefined;
  #bytes = 0;
  #hasEnded = false;

  constructor(
    private readonly services: Services,
    private readonly applicant: Applicant,
    request: IncomingMessage | undefined,
  ) {
    const { settings } = services.authenticator;
    this.#request = request;
    this.#deadline = setTimeout(
      () => this.#refuse(CloseCode.ConnectionInitialisationTimeout, tooSlow(settings)),
      settings.authTimeout,
    );
  }

  /** Takes what arrives before `connection_init` is whole. */
  count(bytes: number): void {
    this.#bytes += bytes;
    this.checkSize(this.#bytes);
  }

  checkSize(bytes: number): void {
    const { checksTokens, settings } = this.services.authenticator;
    if (checksTokens && bytes > settings.maxUnauthenticatedBytes) this.#refuse(MESSAGE_TOO_BIG, tooManyBytes(settings));
  }

  /** Undefined if the socket was refused, or has gone meanwhile. */
  async admit(connectionParams: Record<string, unknown> | undefined): Promise<Caller | undefined> {
    if (this.#hasEnded) return undefined;
    const credentials = credentialsOf(this.#request, connectionParams);
    this.#request = undefined;
    try {
      this.#pass = await this.services.authenticator.admit(credentials, this.applicant.expire);
    } catch (error) {
      const isForbidden = (error as { code?: string }).code === "UNAUTHENTICATED";
      this.#refuse(isForbidden ? CloseCode.Forbidden : TRY_AGAIN_LATER, error);
    }
    clearTimeout(this.#deadline);
    this.#deadline = undefined;
    if (this.#hasEnded) this.end();
    return this.#pass?.caller;
  }

  end(): void {
    this.#hasEnded = true;
    clearTimeout(this.#deadline);
    this.#pass?.leave();
    this.#pass = undefined;
  }

  #refuse(code: number, error: unknown): void {
    if (this.#hasEnded) return;
    this.end();
    this.applicant.refuse(code, error);
  }
}
