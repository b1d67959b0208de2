/** How a payload of some media type is carried: as JSON, as a string, or as a string in base64. */
export type PayloadKind = "json" | "text" | "bytes";

/** Without its parameters, in lower case. */
export function mediaTypeOf(contentType: string): string {
  return (contentType.split(";", 1)[0] as string).trim().toLowerCase();
}

export function charsetOf(contentType: string): string | undefined {
  return /;\s*charset\s*=\s*"?([^";\s]+)/i.exec(contentType)?.[1];
}

export function payloadKindOf(contentType: string): PayloadKind {
  const mediaType = mediaTypeOf(contentType);
  return mediaType.startsWith("text/") ? "text" : /[/+]json$/.test(mediaType) ? "json" : "bytes";
}
