// A site that a test edits between the rounds of `--refresh`.
import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../support/processes.js';
import { links, serveSite } from '../support/site.js';
import { crawled } from './in-process.js';

export const article = (text, ...hrefs) =>
  `<title>T</title><main><h1>Title</h1><p>${text}</p>${links(...hrefs)}</main>`;

/** Serves `pages`, which the test may edit, with ETags. A value is HTML, or an answer as `serveSite` takes it. */
async function serveWithEtags(pages) {
  const site = await serveSite({
    '*': ({ url, headers }) => {
      const page = site.pages[url] ?? { status: 404 };
      if (typeof page !== 'string') return page;
      const etag = `"${createHash('sha1').update(page).digest('hex')}"`;
      if (headers['if-none-match'] === etag) return { status: 304, headers: { etag } };
      site.whole.push(url);
      return { body: page, headers: { etag } };
    },
  });
  return Object.assign(site, { pages, whole: [] });
}

export const SHOP = () => ({
  '/': article('Welcome', '/a', '/b'),
  '/a': article('Apples', '/deep'),
  '/b': article('Bread'),
  '/deep': article('Deep down'),
});

export const changesOf = (result, site) =>
  result.read('changes.csv').replaceAll(site.origin, '').trim().split('\n').slice(1).sort();
export const markdownFiles = (folder) =>
  readdirSync(join(folder, 'markdown'), { recursive: true }).filter((name) => name.endsWith('.md'));

export async function firstNightOn(store, pages, options) {
  const site = await serveWithEtags(pages);
  const dir = scratch();
  const first = await crawled(site.url, { ...store(), dir, refresh: true, retries: 0, ...options });
  site.whole.length = 0;
  return { site, first, dir, folder: join(dir, first.report.name) };
}
