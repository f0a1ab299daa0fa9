// Bundles the private workspaces into dist/.
import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { BUNDLE_OPTIONS, THREAD_ENTRY } from './bundle-options.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const { outputFiles } = await build({
  ...BUNDLE_OPTIONS,
  entryPoints: { ...THREAD_ENTRY, cli: 'apps/cli/src/main.ts', child: 'apps/cli/src/child.ts', index: 'apps/library/src/index.ts' },
  outdir: 'dist',
  write: false,
});
const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));

// The public types are the two files that import nothing private.
const scratch = mkdtempSync(join(tmpdir(), 'trawl-types-'));
const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin/tsc');
const emit = [
  '--noEmit',
  'false',
  '--noCheck',
  '--declaration',
  '--emitDeclarationOnly',
  '--rootDir',
  '.',
  '--outDir',
  scratch,
];
execFileSync(process.execPath, [tsc, ...emit], { stdio: 'inherit' });
for (const name of ['index.d.ts', 'api.d.ts']) {
  files.set(name, readFileSync(join(scratch, 'apps/library/src', name), 'utf8').replaceAll('./api.ts', './api.js'));
}
rmSync(scratch, { recursive: true });

// File by file and entry points last, so that a trawl that starts during a build finds a whole program.
mkdirSync('dist', { recursive: true });
const isChunk = (name) => /-[A-Z0-9]{8}\.js$/.test(name);
for (const name of [...files.keys()].sort((a, b) => isChunk(b) - isChunk(a))) {
  const draft = `dist/.${name}.${process.pid}`;
  writeFileSync(draft, files.get(name));
  if (name === 'cli.js') chmodSync(draft, 0o755);
  renameSync(draft, `dist/${name}`);
}

for (const name of readdirSync('dist')) if (!files.has(name)) rmSync(`dist/${name}`, { force: true });
