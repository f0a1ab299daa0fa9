import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeAudit } from '../../packages/reporter/src/audit/index.ts';
import { at, crawlFolder, error, REPORT, read, redirect, rows, seed, visit } from './crawl-folder.js';

test('an empty crawl gets a report and the header of the CSV', async () => {
  const folder = crawlFolder([], '{"url":"half a li');
  expect(await writeAudit(folder, REPORT)).toEqual({ brokenLinks: 0, redirectLoops: 0, firstBroken: [] });
  expect(read(folder, 'broken-links.csv')).toBe('url,status,reason,source,text\n');
  expect(readdirSync(folder).sort()).toEqual(['broken-links.csv', 'pages.jsonl', 'report.html']);
});

test('a link is broken by where it ends, and not when it loops, is throttled or cannot be verified', async () => {
  const links = ['/gone', '/moved', '/down', '/busy', '/huge', '/into', '/self', '/locked', 'https://other.test/'];
  const folder = crawlFolder([
    seed(links, { assets: [at('/a.png'), at('/gone')] }),
    ...[error('/gone', 404), error('/locked', 403), error('/a.png', 404, { asset: true })],
    ...[redirect('/moved', '/hop'), redirect('/hop', '/end'), error('/end', 500)],
    ...[redirect('/into', '/x'), redirect('/x', '/y'), redirect('/y', '/x'), redirect('/self', '/self')],
    visit('/down', { outcome: 'failed', reason: 'dns', status: undefined }),
    visit('/busy', { outcome: 'throttled', status: 429 }),
    visit('/huge', { outcome: 'failed', reason: 'too-large' }),
    error('https://other.test/', 403, { external: true }),
    error('/dead-seed', 404, { from: null, depth: 0 }),
  ]);
  const audit = await writeAudit(folder, REPORT);
  expect(audit).toMatchObject({ brokenLinks: 5, redirectLoops: 2 });
  expect(rows(folder, 'broken-links.csv').map((row) => row.replaceAll(at(''), ''))).toEqual([
    ...['/a.png,404,,/,', '/down,,dns,/,/down', '/gone,404,,/,/gone', '/locked,403,,/,/locked', '/moved,500,,/,/moved'],
  ]);
  expect(read(folder, 'report.html')).toContain('/dead-seed');
  expect(read(folder, 'report.html')).toContain('id="unverified"');
});

test('links inside data are not links, and odd URLs and texts survive', async () => {
  const odd = at('/q?a\\b');
  const folder = crawlFolder([
    seed([{ url: odd, text: '=1+"é"' }], { data: { a: 1, links: [{ url: at('/gone'), text: 'no' }] } }),
    visit('/b', { links: [{ url: odd, text: 'x' }], data: { long: 'x'.repeat(3_000_000) } }),
    visit('/c', { links: [{ url: at('/gone'), text: 'ü{"url":"', nofollow: true }] }),
    ...[error(odd, 404), error('/gone', 410)],
  ]);
  await writeAudit(folder, REPORT);
  expect(rows(folder, 'broken-links.csv')).toEqual([
    `${at('/gone')},410,,${at('/c')},"ü{""url"":"""`,
    `${odd},404,,${at('/')},"'=1+""é"""`,
    `${odd},404,,${at('/b')},x`,
  ]);
});

test('a dead footer link is one finding, and no file depends on the order of the lines', async () => {
  const pages = Array.from({ length: 20_000 }, (_, n) => visit(`/p/${n}`, { title: 'Shop é', links: ['/terms'] }));
  const loop = [redirect('/in', '/x'), redirect('/x', '/y'), redirect('/y', '/x')];
  const visits = [seed(['/old']), error('/terms', 404), error('/old', 404), ...loop, ...pages];
  const [forward, backward] = [crawlFolder(visits), crawlFolder(visits.toReversed())];
  const audit = await writeAudit(forward, REPORT);
  expect(await writeAudit(backward, REPORT)).toEqual(audit);
  expect(audit.firstBroken[0]).toEqual({ url: at('/terms'), status: 404, pages: 20_000, source: at('/p/0') });
  expect(new Set(rows(forward, 'broken-links.csv')).size).toBe(20_001);
  expect(rows(forward, 'report-duplicate-titles.csv')).toEqual(pages.map(({ url }) => `Shop é,${url}`).sort());
  for (const name of readdirSync(forward).filter((file) => file !== 'pages.jsonl')) {
    expect(read(forward, name) === read(backward, name), name).toBe(true);
  }
  expect(read(forward, 'report.html').length).toBeLessThan(200_000);

  writeFileSync(join(forward, 'pages.jsonl'), '');
  await writeAudit(forward, REPORT);
  expect(readdirSync(forward)).not.toContain('report-duplicate-titles.csv');
});

test('a disk fault names the file and leaves no draft', async () => {
  const folder = crawlFolder([seed([])]);
  mkdirSync(join(folder, 'report.html'));
  await expect(writeAudit(folder, REPORT)).rejects.toThrow(/Cannot write to .*report\.html/);
  expect(readdirSync(folder).filter((name) => name.endsWith('.tmp'))).toEqual([]);
});
