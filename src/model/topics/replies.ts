/** The replies to each message have a topic of their own, so that one wakes only those who wait for it. */
export function replyTopic(messageId: number): string {
  return `$replies.${messageId}`;
}

/** The id of the message whose replies are on `topic`, if it is such a topic. */
export function repliedTo(topic: string): number | undefined {
  const id = Number(/^\$replies\.(\d+)$/.exec(topic)?.[1]);
  return Number.isSafeInteger(id) ? id : undefined;
}
