import {
  type Batch,
  Fingerprints,
  type Frontier,
  hostOf,
  type Plan,
  rootOf,
  seedBatch,
  siteRule,
  type Url,
} from '@trawl/core';
import type { SeedList } from './seed-list.ts';

async function* batchesOf(
  chunks: Iterable<Url[]>,
  { settings }: Plan,
  source: 'seed' | 'added',
): AsyncGenerator<Batch> {
  const siteOf = await siteRule(settings.scope);
  const known = new Fingerprints();
  for (const urls of chunks) {
    const roots = urls.map((url) => rootOf(url, settings.scope, source)).filter((root) => known.add(root));
    yield seedBatch(urls, roots, siteOf);
  }
}

/** Safe to repeat, so the same command finishes a seeding that a kill cut short. */
export async function seed(frontier: Frontier, seeds: SeedList, plan: Plan): Promise<void> {
  for await (const batch of batchesOf(seeds.chunks(), plan, 'seed')) await frontier.seed(batch);
  if (plan.addedSeeds === undefined) return;
  for await (const batch of batchesOf([plan.addedSeeds], plan, 'added')) await frontier.seed(batch);
}

/** Gives the number of seeds that were new. Safe to repeat too. */
export async function addSeeds(frontier: Frontier, seeds: SeedList, plan: Plan): Promise<number> {
  let added = 0;
  for await (const batch of batchesOf(seeds.chunks(), plan, 'added')) added += await frontier.add(batch);
  return added;
}

/** `example.com-20260131-090000-123` */
export function nameFor(seeds: SeedList): string {
  const host = hostOf(seeds.summary.first[0] as Url)
    .replace(/[^\w.-]+/g, '-')
    .replace(/^\W+|\W+$/g, '');
  const time = new Date().toISOString().replace(/[-:Z]/g, '').replace(/[T.]/g, '-');
  return `${host.slice(0, 100) || 'crawl'}-${time}`;
}
