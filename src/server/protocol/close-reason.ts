const MAX_BYTES = 123;

/** An error as the reason in a close frame, which holds little. Our client reads the code back from it. */
export function closeReason({ code, message }: { code: string; message: string }): string {
  const text = `${code}: ${message}`;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(MAX_BYTES)).read);
}
