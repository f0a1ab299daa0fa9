/** `crawl` as a worker sees it, with every seam to the store passed through `wrap`, and `turns` for its own. */
export function withSeams(crawl, wrap, turns) {
  return {
    name: crawl.name,
    id: crawl.id,
    frontier: wrap(crawl.frontier),
    shards: crawl.shards.map(({ queues, robots }) => ({ queues: wrap(queues), robots: wrap(robots) })),
    crossShard: crawl.crossShard && wrap(crawl.crossShard),
    pacer: wrap(crawl.pacer),
    blocklist: wrap(crawl.blocklist),
    cookies: crawl.cookies,
    turns: async () => turns,
  };
}
