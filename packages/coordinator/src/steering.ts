import { type Frontier, type HostLimits, LinkFilter, type Snapshot } from '@trawl/core';

export interface Adjustment {
  /** Without it, `limits` are the crawl's own. */
  host?: string;
  limits: HostLimits;
  exclude: string[];
}

/** Changes a crawl while it runs, and says how many waiting URLs were dropped. */
export async function adjust(frontier: Frontier, { host, limits, exclude }: Adjustment): Promise<number> {
  const plan = await frontier.plan();
  if (host === undefined) Object.assign(plan.settings, limits);
  else {
    const byHost = new Map(plan.hostLimits);
    plan.hostLimits = [...byHost.set(host, { ...byHost.get(host), ...limits })];
  }
  plan.addedExcludes = [...new Set([...plan.addedExcludes, ...exclude])];
  await frontier.revise(plan);
  if (exclude.length === 0) return 0;
  const filter = new LinkFilter(plan);
  return frontier.drop(({ url, sitemap, note }) => !sitemap && !note.seed && filter.excludes(url));
}

export function isLive({ ended, members }: Snapshot): boolean {
  return !ended && members.some(({ role }) => role !== 'declined');
}
