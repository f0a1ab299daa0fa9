// Plugins by which `import base64 from './file.ts?wasm'` gives that AssemblyScript file, compiled to WebAssembly.
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const SUFFIX = '?wasm';
const FLAGS = ['-O3', '--noAssert', '--runtime', 'stub', '--enable', 'simd', '--use', 'abort='];
const CACHE = fileURLToPath(new URL('../node_modules/.cache/assemblyscript', import.meta.url));

/** The compiler takes seconds, so its output is kept under a hash of the entry's folder. */
function cachePathOf(entry) {
  const { version } = createRequire(import.meta.url)('assemblyscript/package.json');
  const folder = dirname(entry);
  const sources = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
  const inputs = JSON.stringify([version, FLAGS, relative(folder, entry), sources]);
  return join(CACHE, `${createHash('sha256').update(inputs).digest('hex')}.wasm`);
}

async function compile(entry) {
  const { default: asc } = await import('assemblyscript/asc');
  let binary;
  const { error, stderr } = await asc.main([relative('.', entry), '--outFile', 'out.wasm', ...FLAGS], {
    writeFile: (_name, contents) => {
      binary = contents;
    },
  });
  if (error) throw new Error(`Cannot compile ${entry}:\n${stderr.toString()}`);
  return binary;
}

async function moduleOf(entry) {
  const cached = cachePathOf(entry);
  if (!existsSync(cached)) {
    const draft = `${cached}.${randomUUID()}`;
    mkdirSync(CACHE, { recursive: true });
    writeFileSync(draft, await compile(entry));
    renameSync(draft, cached);
  }
  return `export default '${readFileSync(cached, 'base64')}';`;
}

export const assemblyScriptForEsbuild = {
  name: 'assemblyscript',
  setup(build) {
    build.onLoad({ filter: /[\\/]assembly[\\/]/ }, async ({ path, suffix }) =>
      suffix === SUFFIX ? { contents: await moduleOf(path) } : undefined,
    );
  },
};

export const assemblyScriptForVite = {
  name: 'assemblyscript',
  load: (id) => (id.endsWith(SUFFIX) ? moduleOf(id.slice(0, -SUFFIX.length)) : undefined),
};
