import { SeedList } from '@trawl/coordinator';
import type { Seed } from '@trawl/core';

export function seedListOf(seeds: Seed[]): SeedList {
  const list = new SeedList();
  for (const seed of seeds) list.add(seed);
  return list;
}
