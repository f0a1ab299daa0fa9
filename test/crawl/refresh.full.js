import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/processes.js';
import { redirect } from '../support/site.js';
import { bothStoreOptions, crawled } from './in-process.js';
import { article, changesOf, firstNightOn, markdownFiles, SHOP } from './nights.js';

describe.each(bothStoreOptions())('--refresh on %s', (_, store) => {
  const firstNight = (pages, options) => firstNightOn(store, pages, options);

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
