// graphql-ws clients retry after these close codes.
export const GOING_AWAY = 1001;
export const SERVICE_RESTART = 1012;
export const TRY_AGAIN_LATER = 1013;

export const NORMAL_CLOSURE = 1000;
export const MESSAGE_TOO_BIG = 1009;

const MAX_REASON_BYTES = 123;

/** An error as the reason in a close frame, which holds little. Our client reads the code back from it. */
export function closeReason({ code, message }: { code: string; message: string }): string {
  const text = `${code}: ${message}`;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(MAX_REASON_BYTES)).read);
}
