/** The part of a robots.txt that applies to one agent. Plain JSON, because it is stored with the crawl. */
export interface RobotsRules {
  rules: [allow: boolean, pattern: string][];
  crawlDelayMs?: number;
  sitemaps: string[];
}
