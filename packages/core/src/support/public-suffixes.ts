import { createRequire } from 'node:module';

/** What trawl uses of tldts. Its own types would have to be installed by every user of the package's declarations. */
interface PublicSuffixes {
  getDomain(host: string, options?: { allowPrivateDomains: boolean }): string | null;
  parse(host: string): { isIp: boolean | null; isIcann: boolean | null };
}

let library: PublicSuffixes | undefined;

/** Loaded on first use, and by `require`: an `import` would search its 150 KB for exports, which takes 50 ms. */
export function tldts(): PublicSuffixes {
  library ??= createRequire(import.meta.url)('tldts') as typeof import('tldts');
  return library;
}
