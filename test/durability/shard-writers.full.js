// Crawls whose workers write the output, through the built CLI.

import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { linesIn } from '../content/output-files.js';
import { refusal, serveStrictBucket } from '../services/strict-bucket.js';
import { scratch } from '../support/processes.js';
import { sharedRedis } from '../support/redis.js';
import { serveSite, tree } from '../support/site.js';
import { project, trawl } from '../support/trawl.js';
import { linkedSites } from './linked-sites.js';

const redis = sharedRedis();
const PATIENCE = { timeout: 60_000 };

function fleet() {
  const [crawl, output] = [project(['--redis', redis.url]), scratch()];
  const read = (key) => readFileSync(join(output, crawl.name, key));
  const partFiles = () =>
    readdirSync(join(output, crawl.name), { recursive: true }).filter((file) => /^pages\/part-/.test(file));
  return {
    crawl,
    output,
    read,
    partFiles,
    startWorker: () => crawl.startWorker('--name', crawl.name, '--output', output),
    urlsInParts: () => partFiles().flatMap((file) => urlsIn(gunzipSync(read(file)).toString())),
    /** On a machine that has neither the store nor the folder. */
    exported: async () => urlsIn((await trawl(['export', crawl.name, '--dir', scratch(), '--output', output])).stdout),
  };
}

const urlsIn = (text) => (text.match(/.+/g) ?? []).map((line) => JSON.parse(line).url);

test.each([1, 4])(
  'a detached crawl of %i shards reaches the output through a killed worker, with no coordinator',
  async (shards) => {
    const web = await linkedSites({ sites: 8, pages: 40, stopAfter: 150 });
    const { crawl, output, startWorker, urlsInParts, exported, partFiles, read } = fleet();
    await crawl.crawl(
      web.seed,
      '--scope',
      'all',
      '--private',
      'allow',
      '--shards',
      shards,
      '--detach',
      '--output',
      output,
    );
    const killed = startWorker();
    await web.held();
    await expect.poll(() => urlsInParts().length, PATIENCE).toBeGreaterThan(0);
    killed.kill('SIGKILL');
    web.goOn();
    expect(await Promise.all([startWorker().done, startWorker().done])).toMatchObject([{ code: 0 }, { code: 0 }]);

    expect(await redis.call('KEYS', `*${crawl.name}*:visits`)).toEqual([]);
    const urls = await exported();
    expect([urls.length, new Set(urls).size]).toEqual([320, 320]);
    const written = partFiles();

    expect(await crawl.run('report', '--output', output)).toMatchObject({ code: 0 });
    web.expectWhole(crawl);
    expect(await linesIn(read)).toEqual(crawl.pages());
    expect(written).toEqual(expect.arrayContaining(partFiles()));
    expect(urlsInParts().sort()).toEqual(urls.sort());
  },
);

test('rounds and retry work on lines that the shards wrote', async () => {
  const site = await serveSite({ '*': tree(15), '/p14': { status: 404 } });
  const { crawl, output, urlsInParts, exported } = fleet();
  const run = () => crawl.crawl(site.url, '--shards', 3, '--output', output, '--refresh', '--markdown');
  await run();
  expect(crawl.report()).toMatchObject({ round: 1, fetched: 15, ok: 14 });

  delete site.routes['/p14'];
  expect(await crawl.run('retry', '--status', 404, '--output', output)).toMatchObject({ code: 0 });
  expect(crawl.report()).toMatchObject({ round: 1, fetched: 15, ok: 15 });
  expect(urlsInParts()).toHaveLength(15);

  site.routes['/p13'] = '<title>New</title><p>This page says something else now.</p>';
  expect(await run()).toMatchObject({ code: 0 });
  expect(crawl.report()).toMatchObject({ round: 2, fetched: 15, changes: { changed: 1, added: 0, removed: 0 } });
  expect(await exported()).toEqual(crawl.pages().map(({ url }) => url));
  expect(urlsInParts()).toHaveLength(15);
  expect(readdirSync(join(output, crawl.name, 'history'), { recursive: true }).join()).not.toMatch(
    /answers|\.json(,|$)/,
  );
});

test('a first round that only workers wrote is the baseline of the next, though Redis has lost it', async () => {
  const site = await serveSite({ '*': tree(15) });
  const { crawl, output, startWorker } = fleet();
  await crawl.crawl(site.url, '--detach', '--output', output);
  await startWorker().done;
  await redis.call('FLUSHALL');
  expect(await crawl.crawl(site.url, '--refresh', '--output', output)).toMatchObject({ code: 0 });
  expect(crawl.report()).toMatchObject({ round: 2, fetched: 15, changes: { added: 0, removed: 0 } });
  expect((await crawl.run('rounds', '--output', output)).stdout).toMatch(/^1 {2}kept without a report\n2 /);
});

test('accept waits for the report of what a detached retry wrote', async () => {
  const site = await serveSite({ '*': tree(15) });
  const { crawl, output, startWorker } = fleet();
  const run = (...args) => crawl.run(...args, '--output', output);
  await crawl.crawl(site.url, '--shards', 2, '--output', output, '--refresh');
  site.routes['/p14'] = { status: 404 };
  expect(await run('refresh', '--fail-on', 'new-errors')).toMatchObject({ code: 3 });
  delete site.routes['/p14'];
  await run('retry', '--status', 404, '--detach');
  await startWorker().done;

  expect(await run('accept')).toMatchObject({ code: 2, stderr: expect.stringContaining('trawl report') });
  expect(await run('report')).toMatchObject({ code: 0 });
  expect(crawl.report()).toMatchObject({ round: 2, ok: 15 });
});

test('the output stays whole when trimming is turned off and on again', async () => {
  const site = await serveSite({ '*': tree(15) });
  const { crawl, output, startWorker, exported } = fleet();
  await crawl.crawl(site.url, '--detach', '--output', output, '--max-pages', 5);
  await startWorker().done;
  const resume = ['resume', crawl.name, ...crawl.where, '--output', output, '--max-pages'];
  await trawl([...resume, 10], { env: { TRAWL_TRIM_RESULTS: 'off' } });
  expect(await trawl(['export', crawl.name, '--redis', redis.url, '--dir', scratch()])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Give this command the --output'),
  });

  await trawl([...resume, 'none', '--trim-results', '--detach']);
  await startWorker().done;
  const urls = await exported();
  expect([urls.length, new Set(urls).size]).toEqual([15, 15]);
});

test('a worker that comes after the end writes the lines that the last one could not', async () => {
  const site = await serveSite({ '*': tree(15) });
  const { crawl, output, startWorker, exported } = fleet();
  await crawl.crawl(site.url, '--detach', '--output', output, '--depth', 0);
  const obstacle = join(output, crawl.name, 'pages');
  writeFileSync(obstacle, '');
  expect(await startWorker().done).toMatchObject({ code: 1 });
  rmSync(obstacle);
  expect(await startWorker().done).toMatchObject({ code: 0 });
  expect(await exported()).toHaveLength(1);
});

test('workers move the lines out of a full Redis', async () => {
  const web = await linkedSites({ sites: 2, pages: 40, stopAfter: 40 });
  const { crawl, output, startWorker } = fleet();
  await crawl.crawl(web.seed, '--scope', 'all', '--private', 'allow', '--detach', '--output', output);
  const worker = startWorker();
  const logs = () => redis.call('KEYS', `*${crawl.name}*:visits`);
  await web.held();
  await expect.poll(logs, PATIENCE).toHaveLength(1);
  onTestFinished(() => redis.call('CONFIG', 'SET', 'maxmemory', 0));
  await redis.call('CONFIG', 'SET', 'maxmemory', 1);
  web.goOn();
  await expect.poll(() => worker.stderr, PATIENCE).toContain('out of memory');
  await expect.poll(logs, { timeout: 15_000 }).toEqual([]);

  await redis.call('CONFIG', 'SET', 'maxmemory', 0);
  expect(await worker.done).toMatchObject({ code: 0 });
  await crawl.run('report', '--output', output);
  web.expectWhole(crawl);
});

test('a detached crawl reaches a bucket that is away for a while', async () => {
  const [site, bucket] = await Promise.all([serveSite({ '*': tree(15) }), serveStrictBucket()]);
  const [name, dir] = ['bucket', scratch()];
  const run = (...args) => trawl([...args, '--dir', dir, '--output', 's3://results/x'], { env: bucket.env });
  const store = ['--redis', redis.url];
  await run('crawl', site.url, '--name', name, '--rate', 'unlimited', '--shards', 2, '--detach', ...store);
  let refusals = 0;
  bucket.intercept = ({ method }) =>
    method === 'PUT' && /part-/.test(bucket.log.at(-1).key) && refusals++ < 3 ? refusal(503, 'SlowDown') : undefined;
  expect(await run('worker', '--name', name, ...store)).toMatchObject({ code: 0 });
  expect(urlsIn((await run('export', name)).stdout)).toHaveLength(15);

  expect(await run('report', name, ...store)).toMatchObject({ code: 0 });
  expect(await linesIn((key) => bucket.objects.get(`x/${name}/${key}`))).toHaveLength(15);
  expect([...bucket.objects.keys()].filter((key) => key.includes('/shards/'))).toEqual([]);
});
