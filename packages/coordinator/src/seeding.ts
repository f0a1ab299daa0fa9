import { Fingerprints, type Frontier, hostOf, type Plan, rootOf, seedBatch, siteRule, type Url } from '@trawl/core';
import type { SeedList } from './seed-list.ts';

/** Safe to repeat, so the same command finishes a seeding that a kill cut short. */
export async function seed(frontier: Frontier, seeds: SeedList, { settings }: Plan): Promise<void> {
  const siteOf = await siteRule(settings.scope);
  const known = new Fingerprints();
  for (const urls of seeds.chunks()) {
    const roots = urls.map((url) => rootOf(url, settings.scope, true)).filter((root) => known.add(root));
    await frontier.seed(seedBatch(urls, roots, siteOf));
  }
}

/** `example.com-20260131-090000-123` */
export function nameFor(seeds: SeedList): string {
  const host = hostOf(seeds.summary.first[0] as Url)
    .replace(/[^\w.-]+/g, '-')
    .replace(/^\W+|\W+$/g, '');
  const time = new Date().toISOString().replace(/[-:Z]/g, '').replace(/[T.]/g, '-');
  return `${host.slice(0, 100) || 'crawl'}-${time}`;
}
