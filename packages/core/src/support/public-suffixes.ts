import { createRequire } from 'node:module';

let library: typeof import('tldts') | undefined;

/** Loaded on first use, and by `require`: an `import` would search its 150 KB for exports, which takes 50 ms. */
export function tldts(): typeof import('tldts') {
  library ??= createRequire(import.meta.url)('tldts') as typeof import('tldts');
  return library;
}
