// The parts of trawl that training uses, bundled from their source so that it sees pages exactly as a crawl does.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { BUNDLE_OPTIONS } from '../bundle-options.mjs';

const MODULES = [
  'documents/src/markdown/conversion.ts',
  'documents/src/markdown/select.ts',
  'documents/src/markdown/main-content/model/decide.ts',
  'documents/src/markdown/main-content/model/features.ts',
  'documents/src/markdown/main-content/model/network.ts',
  'documents/src/markdown/main-content/model/suitable.ts',
  'documents/src/tree/dom.ts',
  'documents/src/tree/parse.ts',
  'web/src/html/charset.ts',
];

const bundle = new URL('../../bench/.cache/training.js', import.meta.url);
await build({
  ...BUNDLE_OPTIONS,
  splitting: false,
  stdin: {
    contents: MODULES.map((path) => `export * from './${path}';`).join('\n'),
    resolveDir: fileURLToPath(new URL('../../packages', import.meta.url)),
  },
  outfile: fileURLToPath(bundle),
});

export const trawl = await import(bundle);
