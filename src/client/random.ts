/** 96 random bits. `crypto.randomUUID` is missing from pages that were not served over HTTPS. */
export function randomText(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36).padStart(7, "0")).join("");
}
