import {
  type Batch,
  Fingerprints,
  type Frontier,
  hostOf,
  LinkFilter,
  type Plan,
  type RootSource,
  rootOf,
  seedBatch,
  siteRule,
  type Url,
} from '@trawl/core';
import type { SeedList } from './seed-list.ts';

function sources(kind: 'seed' | 'added', named: Url[] | undefined): (url: Url) => RootSource {
  const urls = new Set(named);
  const listed = kind === 'seed' ? 'listedSeed' : 'listedAdded';
  return (url) => (named === undefined || urls.has(url) ? kind : listed);
}

async function* batchesOf(
  chunks: Iterable<Url[]>,
  { settings }: Plan,
  sourceOf: (url: Url) => RootSource,
): AsyncGenerator<Batch> {
  const siteOf = siteRule(settings.scope);
  const known = new Fingerprints();
  for (const urls of chunks) {
    const roots = urls.map((url) => rootOf(url, settings.scope, sourceOf(url))).filter((root) => known.add(root));
    yield seedBatch(urls, roots, siteOf);
  }
}

/** An exclusion is the way to take an added seed out of later rounds. */
function* withoutExcluded(seeds: SeedList, plan: Plan): Generator<Url[]> {
  const filter = new LinkFilter(plan);
  for (const urls of seeds.chunks()) {
    const kept = urls.filter((url) => !filter.excludes(url));
    if (kept.length > 0) yield kept;
  }
}

/** Safe to repeat, so the same command finishes a seeding that a kill cut short. */
export async function seed(
  frontier: Frontier,
  { seeds, added }: Record<'seeds' | 'added', SeedList>,
  plan: Plan,
): Promise<void> {
  for await (const batch of batchesOf(seeds.chunks(), plan, sources('seed', plan.seeds.named)))
    await frontier.seed(batch);
  for await (const batch of batchesOf(withoutExcluded(added, plan), plan, sources('added', added.named)))
    await frontier.seed(batch);
}

/** Gives the number of seeds that were new. Safe to repeat too. */
export async function addSeeds(frontier: Frontier, seeds: SeedList, plan: Plan): Promise<number> {
  let added = 0;
  for await (const batch of batchesOf(seeds.chunks(), plan, sources('added', seeds.named)))
    added += await frontier.add(batch);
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
