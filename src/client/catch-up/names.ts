import { checkConsumerName } from "../../model/topics/topics.js";

/**
 * The consumer and topics that store a crawl. `starts` and `ends` are read only for their last id, which retention
 * keeps.
 */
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
