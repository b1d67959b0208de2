/** Names above `after` and below `before`, in byte order. */
export interface NameRange {
  after: string;
  before: string;
  limit: number;
}

export interface TopicTotals {
  topicCount: number;
  messageCount: number;
  bytes: number;
}

/** For browsing topics. Each call visits at most `limit` of them, however many there are. */
export interface TopicReads {
  topicNames(range: NameRange): Promise<[name: string, closedAt: number | null][]>;
  /** `lastName` is null if the range is empty. */
  topicTotals(range: NameRange): Promise<TopicTotals & { lastName: string | null }>;
  /**
   * For a range whose names all begin with `prefix`. After a name with a dot beyond the prefix, it passes over all that
   * are the same up to that dot. After one that begins with "$", it passes over all that do.
   */
  topicsOnLevel(prefix: string, range: NameRange): Promise<string[]>;
}
