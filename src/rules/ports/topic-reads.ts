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
   * Lists one level of the topic tree under `prefix`: each topic on that level, and the first topic of each branch
   * below it. All names that begin with "$" count as one branch.
   */
  topicsOnLevel(prefix: string, range: NameRange): Promise<string[]>;
}
