import { type Frontier, type HostLimits, LinkFilter, type Plan, type Snapshot } from '@trawl/core';

export interface Adjustment {
  /** The host that `limits` apply to. If missing, they apply to the whole crawl. */
  host?: string;
  limits: HostLimits;
  exclude: string[];
}

function adjusted(plan: Plan, { host, limits, exclude }: Adjustment): Plan {
  const addedExcludes = [...new Set([...plan.addedExcludes, ...exclude])];
  if (host === undefined) return { ...plan, addedExcludes, settings: { ...plan.settings, ...limits } };
  const byHost = new Map(plan.hostLimits);
  byHost.set(host, { ...byHost.get(host), ...limits });
  return { ...plan, addedExcludes, hostLimits: [...byHost] };
}

/** Changes a crawl while it runs, and says how many waiting URLs were dropped. */
export async function adjust(frontier: Frontier, adjustment: Adjustment): Promise<number> {
  const plan = await frontier.revise((stored) => adjusted(stored, adjustment));
  if (adjustment.exclude.length === 0) return 0;
  const filter = new LinkFilter(plan);
  return frontier.drop(({ url, sitemap, note }) => !sitemap && !note.seed && filter.excludes(url));
}

export function isLive({ ended, members }: Snapshot): boolean {
  return !ended && members.some(({ role }) => role !== 'declined');
}
