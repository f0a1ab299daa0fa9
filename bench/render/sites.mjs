// Two client-rendered sites on loopback, built from npm. Neither names another host.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const CACHED = { 'cache-control': 'max-age=3600' };
const FAN_OUT = 10;

/** Gives the folder whose node_modules has the packages. */
export function installed(...packages) {
  const folder = here('../.cache/render');
  if (packages.every((name) => existsSync(`${folder}/node_modules/${name.replace(/@\d+$/, '')}`))) return folder;
  console.error(`Installing ${packages.join(', ')} with npm.`);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(`${folder}/package.json`)) writeFileSync(`${folder}/package.json`, '{"private":true}');
  const flags = ['--prefix', folder, '--silent', '--ignore-scripts'];
  execFileSync('npm', ['install', ...flags, ...packages], { cwd: folder, stdio: ['ignore', 2, 2] });
  return folder;
}

const range = (count) => Array.from({ length: count }, (_, index) => index);
const paragraphsOf = (id) =>
  range(12).map((n) => `Paragraph ${n} of article ${id}. ${'Some plain words. '.repeat(20)}`);

/** `answer(path)` gives `[type, body, headers]`, or nothing for a 404. `read` gets the number of each article sent. */
async function serve(pages, answer) {
  const read = new Set();
  const server = createServer((request, response) => {
    const [type, body, headers] = answer(request.url.split('?')[0], read) ?? [];
    response.writeHead(type ? 200 : 404, { 'content-type': type ?? 'text/plain', ...headers }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}/`, pages, read, close };
}

export async function serveReactApp(pages) {
  const folder = installed('react@19', 'react-dom@19', 'react-router-dom@7');
  const { outputFiles } = await build({
    entryPoints: [here('app.jsx')],
    nodePaths: [`${folder}/node_modules`],
    bundle: true,
    minify: true,
    jsx: 'automatic',
    write: false,
  });
  const shell = '<!doctype html><title>Catalogue</title><div id="root"></div><script src="/app.js"></script>';
  return serve(pages, (path, read) => {
    if (path === '/app.js') return ['text/javascript', outputFiles[0].contents, CACHED];
    if (path === '/' || path.startsWith('/articles/')) return ['text/html; charset=utf-8', shell];
    if (!path.startsWith('/api/articles/')) return undefined;
    const id = Number(path.split('/').at(-1));
    const related = range(FAN_OUT)
      .map((n) => id * FAN_OUT + n + 1)
      .filter((other) => other < pages);
    read.add(id);
    return ['application/json', JSON.stringify({ title: `Article ${id}`, paragraphs: paragraphsOf(id), related })];
  });
}

export function serveDocsify(pages) {
  const script = readFileSync(`${installed('docsify@5')}/node_modules/docsify/dist/docsify.min.js`);
  const shell =
    '<!doctype html><meta charset="utf-8"><div id="app"></div>' +
    '<script>$docsify = { loadSidebar: true, subMaxLevel: 2, nativeEmoji: true }</script><script src="/docsify.js"></script>';
  const sidebar = range(pages).map((id) => `- [Article ${id}](${id === 0 ? '/' : `article-${id}.md`})`);
  return serve(pages, (path, read) => {
    if (path === '/') return ['text/html', shell];
    if (path === '/docsify.js') return ['text/javascript', script, CACHED];
    if (path === '/_sidebar.md') return ['text/markdown', sidebar.join('\n')];
    const id = path === '/README.md' ? 0 : Number(/^\/article-(\d+)\.md$/.exec(path)?.[1]);
    if (!(id < pages)) return undefined;
    read.add(id);
    return ['text/markdown', [`# Article ${id}`, '## First part', ...paragraphsOf(id)].join('\n\n')];
  });
}
