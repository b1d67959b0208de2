import { checkConsumerName } from "../../model/topics/topics.js";

/** Where a crawl is kept. Of `starts` and `ends` only the last id matters, which outlives its message. */
export interface CrawlNames {
  crawl: string;
  consumer: string;
  steps: string;
  starts: string;
  ends: string;
}

export function namesFor(crawl: string): CrawlNames {
  checkConsumerName(crawl);
  const stem = `catchup.${crawl}`;
  return { crawl, consumer: stem, steps: `${stem}.steps`, starts: `${stem}.starts`, ends: `${stem}.ends` };
}
