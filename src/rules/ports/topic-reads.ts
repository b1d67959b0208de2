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

export interface RangeTotals extends TopicTotals {
  /** Null if the range is empty. */
  lastName: string | null;
}

/** For browsing topics. Each call visits at most `limit` of them, however many there are. */
export interface TopicReads {
  topicNames(range: NameRange): Promise<[name: string, closedAt: number | null][]>;
  topicTotals(range: NameRange): Promise<RangeTotals>;
  /**
   * For a range whose names all begin with `prefix`. After a name with a dot beyond the prefix, it passes over all that
   * are the same up to that dot. After one that begins with "$", it passes over all that do.
   */
  topicsOnLevel(prefix: string, range: NameRange): Promise<string[]>;
}
