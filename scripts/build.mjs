// Bundles the private workspaces into dist/. Dependencies stay outside, and are the root package's.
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
import { assemblyScriptForEsbuild } from './assemblyscript.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

const { outputFiles } = await build({
  entryPoints: { cli: 'apps/cli/src/main.ts', child: 'apps/cli/src/child.ts', index: 'apps/library/src/index.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  loader: { '.lua': 'text' },
  external: Object.keys(dependencies),
  plugins: [assemblyScriptForEsbuild],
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
for (const name of [...files.keys()].sort((a, b) => b.includes('-') - a.includes('-'))) {
  const draft = `dist/.${name}.${process.pid}`;
  writeFileSync(draft, files.get(name));
  if (name === 'cli.js') chmodSync(draft, 0o755);
  renameSync(draft, `dist/${name}`);
}

for (const name of readdirSync('dist')) if (!files.has(name)) rmSync(`dist/${name}`, { force: true });
