import { basename } from 'node:path';
import { build } from 'esbuild';

/** Gives the web UI as a map of file names in dist/ to their bytes. Call it from the top of the checkout. */
export async function uiFiles() {
  const { outputFiles } = await build({
    entryPoints: { ui: 'apps/server/ui/main.tsx' },
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['es2022', 'chrome111', 'firefox115', 'safari16.4'],
    banner: { js: '/*! Includes Preact: MIT licence, copyright Jason Miller. */' },
    outdir: 'dist',
    write: false,
  });
  return new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
}
