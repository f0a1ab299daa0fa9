// Crawls a graph in memory: `fetch` stands in for the network, so no socket is opened.
import { crawl } from 'trawl';

const graph = { '/': ['/a', '/b'], '/a': ['/b', '/c'], '/b': ['/'], '/c': ['/missing'] };

function fetch(url) {
  const targets = graph[new URL(url).pathname];
  if (!targets) return new Response('', { status: 404 });
  const html = targets.map((href) => `<a href="${href}">${href}</a>`).join('');
  return new Response(html, { headers: { 'content-type': 'text/html' } });
}

const run = crawl('https://stub.test/', { fetch, rate: 'unlimited', name: 'stub', fresh: true });
for await (const page of run) console.log(page.depth, page.status, page.url);
const { state, ok, errors, duplicates } = await run.report;
console.log(`${state}: ${ok} ok, ${errors} error, ${duplicates} duplicates`);
