import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/processes.js';
import { links, redirect, serveSite } from '../support/site.js';
import { bothStoreOptions, crawled } from './in-process.js';

const article = (text, ...hrefs) => `<title>T</title><main><h1>Title</h1><p>${text}</p>${links(...hrefs)}</main>`;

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

const SHOP = () => ({
  '/': article('Welcome', '/a', '/b'),
  '/a': article('Apples', '/deep'),
  '/b': article('Bread'),
  '/deep': article('Deep down'),
});

const changesOf = (result, site) =>
  result.read('changes.csv').replaceAll(site.origin, '').trim().split('\n').slice(1).sort();
const markdownFiles = (folder) =>
  readdirSync(join(folder, 'markdown'), { recursive: true }).filter((name) => name.endsWith('.md'));

describe.each(bothStoreOptions())('--refresh on %s', (_, store) => {
  async function firstNight(pages, options) {
    const site = await serveWithEtags(pages);
    const dir = scratch();
    const first = await crawled(site.url, { ...store(), dir, refresh: true, retries: 0, ...options });
    site.whole.length = 0;
    return { site, first, dir, folder: join(dir, first.report.name) };
  }

  test('keeps the links, data and Markdown of pages that answer 304, and names what changed', async () => {
    const { site, first, folder } = await firstNight(SHOP(), { markdown: true, extract: { text: 'p' } });
    site.pages['/'] = article('Welcome', '/a', '/new');
    site.pages['/new'] = article('News');
    site.pages['/deep'] = article('Deeper still');
    const second = await first.again();

    expect(site.whole.sort()).toEqual(['/', '/deep', '/new']);
    const kept = `${site.origin}/a`;
    expect(second.page(kept)).toEqual({ ...first.page(kept), notModified: true, change: 'unchanged' });
    expect(changesOf(second, site)).toEqual([
      '/,changed,links content',
      '/b,removed,',
      '/deep,changed,data content',
      '/new,added,',
    ]);
    expect(second.report.changes).toEqual({ added: 1, changed: 2, removed: 1, unchanged: 1 });
    expect(second.read(second.page(`${site.origin}/deep`).markdown)).toContain('Deeper still');
    expect(second.read(second.page(kept).markdown)).toContain('Apples');
    expect(markdownFiles(folder)).toHaveLength(4);
    expect(existsSync(join(folder, 'next'))).toBe(false);
  });

  test('does not take a timestamp in the footer for a change', async () => {
    const page = (time) =>
      `${article('Opening hours are nine to five, every day of the week.')}<footer>Built ${time}</footer>`;
    const { site, first } = await firstNight({ '/': page('01:00') });
    site.pages['/'] = page('02:00');
    expect((await first.again()).pages).toMatchObject([{ change: 'unchanged' }]);
    expect(site.whole).toEqual(['/']);
  });

  test('fetches a page whole when a setting changed or its Markdown is gone', async () => {
    const { site, first, folder } = await firstNight(SHOP(), { markdown: true });
    rmSync(join(folder, first.page(`${site.origin}/b`).markdown));
    await first.again();
    expect(site.whole.splice(0)).toEqual(['/b']);
    const third = await first.again({ extract: { text: 'p' } });
    expect(site.whole).toHaveLength(4);
    expect(third.page(`${site.origin}/b`).data).toEqual({ text: 'Bread' });
  });

  test('lets an outage replace nothing, and compares the next night with the last good one', async () => {
    const { site, first, folder } = await firstNight(SHOP(), { markdown: true });
    const before = first.read('pages.jsonl');
    site.pages = { '/': article('Back soon', '/a', '/b'), '/a': { status: 503 }, '/b': { status: 503 } };
    const outage = await first.again();
    expect(outage.report.changes.removed).toBe(0);
    expect(first.read('pages.jsonl')).toBe(before);
    expect(first.read(first.page(site.url).markdown)).toContain('Welcome');
    expect(markdownFiles(folder)).toHaveLength(4);
    site.pages = SHOP();
    expect((await first.again()).report.changes).toEqual({ added: 0, changed: 0, removed: 0, unchanged: 4 });
  });

  test('does not call a page removed when the page that leads to it fails, and remembers it', async () => {
    const { site, first, folder } = await firstNight(SHOP(), { markdown: true });
    site.pages['/a'] = { status: 500 };
    expect(changesOf(await first.again(), site)).toEqual(['/a,changed,status']);
    expect(markdownFiles(folder)).toHaveLength(4);
    site.pages['/a'] = { status: 410 };
    expect(changesOf(await first.again(), site)).toEqual(['/a,changed,status', '/deep,removed,']);
    expect(markdownFiles(folder)).toHaveLength(2);
  });

  test('calls nothing removed in a round that a page limit cut short', async () => {
    const { first } = await firstNight(SHOP());
    expect((await first.again({ maxPages: 2 })).report.changes).toEqual({
      added: 0,
      changed: 0,
      removed: 0,
      unchanged: 2,
    });
  });

  test('keeps the last round readable while a round is stopped, and goes on with that round', async () => {
    const { site, first } = await firstNight(SHOP());
    const before = first.read('pages.jsonl');
    const stopper = new AbortController();
    const answer = site.routes['*'];
    site.routes['/a'] = (request) => stopper.abort() ?? answer(request);
    site.log.length = 0;
    expect((await first.again({ signal: stopper.signal })).report.state).toBe('cancelled');
    expect(first.read('pages.jsonl')).toBe(before);
    expect((await first.again()).report).toMatchObject({ state: 'finished', changes: { unchanged: 4 } });
    expect(site.repeats()).toBe(0);
  });

  test('writes a revisit record for a 304', async () => {
    const { first, folder } = await firstNight({ '/': article('Welcome') }, { warc: true });
    await first.again();
    const files = readdirSync(join(folder, 'warc')).filter((name) => name.endsWith('.gz'));
    const records = files.map((name) => gunzipSync(readFileSync(join(folder, 'warc', name)))).join('');
    expect(records.match(/^WARC-Type: revisit/gm)).toHaveLength(1);
    expect(records).toContain(`WARC-Refers-To-Date: ${first.pages[0].fetchedAt}`);
  });

  test('goes on from --output on an empty machine', async () => {
    const output = scratch();
    const { site, first } = await firstNight(SHOP(), { markdown: true, output });
    site.pages['/a'] = article('Apricots');
    const second = await first.again({ dir: scratch() });
    const stored = join(output, first.report.name);
    expect(site.whole).toEqual(['/a']);
    expect(JSON.parse(readFileSync(join(stored, 'report.json'))).changes).toEqual(second.report.changes);
    expect(readFileSync(join(stored, second.page(`${site.origin}/a`).markdown), 'utf8')).toContain('Apricots');
    expect(markdownFiles(stored)).toHaveLength(3);
    expect((await first.again({ dir: scratch() })).report.changes).toMatchObject({ unchanged: 3, changed: 0 });
  });

  test("takes another crawl's folder as --baseline, and leaves it as it was", async () => {
    const { site, folder } = await firstNight(SHOP(), { markdown: true });
    site.pages['/a'] = article('Apples');
    const other = await crawled(site.url, { ...store(), baseline: folder, markdown: true });
    expect(site.whole).toEqual(['/a']);
    expect(changesOf(other, site)).toEqual(['/a,changed,links content', '/deep,removed,']);
    expect(other.read(other.page(`${site.origin}/b`).markdown)).toContain('Bread');
    expect(markdownFiles(folder)).toHaveLength(4);
  });

  test("gives a fresh crawl's lines and files after any edits", async () => {
    const paths = ['/', '/1', '/2', '/3', '/4', '/5', '/6'];
    const path = fc.constantFrom(...paths);
    const html = fc
      .tuple(fc.nat(2), fc.array(path, { minLength: 1, maxLength: 3 }))
      .map(([n, to]) => article(`Text ${n}`, ...to));
    const page = fc.oneof({ weight: 6, arbitrary: html }, path.map(redirect), fc.constant({ status: 404 }));
    const edits = fc.dictionary(fc.constantFrom(...paths.slice(1)), page, { minKeys: 1, maxKeys: 3 });
    const start = fc.record(
      Object.fromEntries(paths.map((one) => [one, one === '/' ? fc.constant(article('Home', '/1', '/2')) : html])),
    );
    const contentOf = ({ pages, read }) =>
      pages
        .map(({ ms, fetchedAt, change, notModified, from, ...line }) => ({
          ...line,
          text: line.markdown && read(line.markdown),
        }))
        .sort((a, b) => a.url.localeCompare(b.url));
    const options = { markdown: true, extract: { text: 'p' } };

    const holds = fc.asyncProperty(start, fc.tuple(edits, edits), async (pages, nights) => {
      const { site, first, folder } = await firstNight({ ...pages }, options);
      let last = first;
      for (const night of nights) {
        Object.assign(site.pages, night);
        last = await first.again();
      }
      const fresh = await crawled(site.url, { ...store(), ...options });
      expect(contentOf(last)).toEqual(contentOf(fresh));
      expect(markdownFiles(folder)).toHaveLength(fresh.report.ok);
    });
    await fc.assert(holds, {
      seed: Number(process.env.SIMULATION_SEED ?? 1),
      numRuns: Number(process.env.SIMULATION_RUNS ?? 3),
      endOnFailure: true,
    });
  });
});
