import { SeedList } from '@trawl/coordinator';
import { type Log, parseSeed, type UrlOptions } from '@trawl/core';

/** The seeds that were typed, and those of `file`. */
export async function readSeeds(
  typed: string[],
  file: string | null,
  log: Log,
  options: UrlOptions,
): Promise<SeedList> {
  const seeds = new SeedList();
  for (const text of typed) seeds.add(parseSeed(text, options));
  if (file === null) return seeds;
  const { readSeedFile } = await import('./seed-file.ts');
  for await (const batch of readSeedFile(file, (message) => log('warn', message), options)) {
    for (const seed of batch) seeds.add(seed);
  }
  return seeds;
}
