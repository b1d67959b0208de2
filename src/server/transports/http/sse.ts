// Server-sent events, as the HTML standard lays them out.

export const EVENT_STREAM = "text/event-stream";

/** What all our event streams share. */
export const SSE = {
  contentType: `${EVENT_STREAM}; charset=utf-8`,
  // Browsers wait three seconds unless told otherwise.
  opening: "retry: 1000\n\n",
  position: (position: string): string => `id: ${position}\n\n`,
  heartbeat: ":\n\n",
  isEventStream: true,
};

/** `data` is one line, as compact JSON always is. */
export function sseEvent(name: string | undefined, id: string | undefined, data: string): string {
  return `${name === undefined ? "" : `event: ${name}\n`}${id === undefined ? "" : `id: ${id}\n`}data: ${data}\n\n`;
}
