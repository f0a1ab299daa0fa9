import {
  type CrawlPace,
  type Frontier,
  type Given,
  hostName,
  hostOf,
  inField,
  LinkFilter,
  optionName,
  type Plan,
  parseValue,
  type StoredCrawl,
  siteRule,
  type Url,
  UsageError,
} from '@trawl/core';

const PACE = ['rate', 'serverRate', 'hostConcurrency'] as const;

export interface Adjustment {
  /** The host that `limits` apply to. If missing, they apply to every host. */
  host?: string;
  limits: CrawlPace;
  exclude: string[];
}

function pick(from: CrawlPace, isWanted: (key: keyof CrawlPace) => boolean): CrawlPace {
  return Object.fromEntries(
    PACE.filter((key) => from[key] !== undefined && isWanted(key)).map((key) => [key, from[key]]),
  );
}

/** Reads what `set` was given. */
export function adjustmentOf(given: Given, typedHost: unknown): Adjustment {
  const other = Object.keys(given).find((key) => ![...PACE, 'exclude'].includes(key));
  if (other !== undefined) {
    throw new UsageError(`Only rate, serverRate, hostConcurrency and exclude can be set, not ${optionName(other)}.`, {
      field: optionName(other),
    });
  }
  const host = typedHost ? inField('host', () => parseValue('--host', String(typedHost), hostName)) : undefined;
  const limits = pick(given, () => true);
  const exclude = given.exclude ?? [];
  const hasLimits = Object.keys(limits).length > 0;
  if (host !== undefined && 'serverRate' in limits) {
    throw new UsageError('--server-rate holds for every server. Set it without --host.', { field: 'host' });
  }
  if (host !== undefined && !hasLimits) {
    throw new UsageError('--host chooses whose pace to change. Add --rate or --host-concurrency.', { field: 'host' });
  }
  if (!hasLimits && exclude.length === 0) {
    throw new UsageError('Say what to change, with --rate, --server-rate, --host-concurrency or --exclude.');
  }
  return { host, limits, exclude };
}

/** The latest word counts: a pace for every host replaces those that single hosts were given before. */
function adjusted(plan: Plan, { host, limits, exclude }: Adjustment): Plan {
  const addedExcludes = [...new Set([...plan.addedExcludes, ...exclude])];
  if (host !== undefined) {
    const byHost = new Map(plan.hostLimits);
    byHost.set(host, { ...byHost.get(host), ...limits });
    return { ...plan, addedExcludes, hostLimits: [...byHost] };
  }
  const hostLimits = plan.hostLimits
    .map(([name, own]): Plan['hostLimits'][number] => [name, pick(own, (key) => !(key in limits))])
    .filter(([, own]) => Object.keys(own).length > 0);
  const paceBeforeSet = { ...pick(plan.settings, (key) => key in limits), ...plan.paceBeforeSet };
  return { ...plan, addedExcludes, hostLimits, paceBeforeSet, settings: { ...plan.settings, ...limits } };
}

/** Changes a crawl while it runs. Says how many waiting URLs were dropped, and which hosts lost a pace of their own. */
export async function adjust(
  frontier: Frontier,
  adjustment: Adjustment,
): Promise<{ dropped: number; resetHosts: string[] }> {
  const { host, limits, exclude } = adjustment;
  const before = host === undefined ? (await frontier.plan()).hostLimits : [];
  const resetHosts = before.filter(([, own]) => PACE.some((key) => key in own && key in limits)).map(([name]) => name);
  const plan = await frontier.revise((stored) => adjusted(stored, adjustment));
  if (exclude.length === 0) return { dropped: 0, resetHosts };
  const filter = new LinkFilter(plan);
  const dropped = await frontier.drop(({ url, sitemap, note }) => !sitemap && !note.seed && filter.excludes(url));
  return { dropped, resetHosts };
}

/** A new round's plan, with what `set` did to the `last`. A pace that the command itself has changed since wins. */
export function steeredAs(last: Plan, plan: Plan): Plan {
  const paceBeforeSet = pick(last.paceBeforeSet ?? {}, (key) => last.paceBeforeSet?.[key] === plan.settings[key]);
  return {
    ...plan,
    settings: { ...plan.settings, ...pick(last.settings, (key) => key in paceBeforeSet) },
    paceBeforeSet,
    addedExcludes: last.addedExcludes,
    hostLimits: last.hostLimits,
  };
}

/** Whether the host belongs to the site of a seed, or of a seed's redirect. */
export async function hasSite({ shards }: StoredCrawl, plan: Plan, host: string): Promise<boolean> {
  const siteOf = siteRule(plan.settings.scope);
  const site = siteOf(host);
  for (const { queues } of shards) {
    let read = 0;
    for (let roots = await queues.roots(0); roots.length > 0; roots = await queues.roots(read)) {
      if (roots.some((root) => siteOf(hostOf(root.slice(1) as Url)) === site)) return true;
      read += roots.length;
    }
  }
  return false;
}
