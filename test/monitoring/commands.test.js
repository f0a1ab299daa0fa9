import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freePort, scratch } from '../support/processes.js';
import { ownRedis } from '../support/redis.js';
import { serveSite, tree } from '../support/site.js';
import { project } from '../support/trawl.js';
import { scrape, total } from './exposition.js';
import { statusOf } from './servers.js';

function nightly() {
  const file = join(scratch(), 'nightly.prom');
  return {
    flags: ['--label', 'nightly', '--metrics-file', file],
    figure: (name, labels) => total(readFileSync(file, 'utf8'), name, { crawl: 'nightly', ...labels }),
  };
}

test('the file counts the work of child workers, and keeps the last success through failures and reports', async () => {
  const site = await serveSite({ '*': tree(200, { delay: 5 }) });
  const { flags, figure } = nightly();
  const lastRun = () =>
    ['trawl_last_success_timestamp_seconds', 'trawl_last_run_exit_code'].map((name) => figure(name));
  const first = project();
  expect((await first.crawl(site.url, '--workers', 2, ...flags)).code).toBe(0);
  expect(figure('trawl_pages_total', { outcome: 'ok' })).toBe(200);
  expect(figure('trawl_duplicates_total')).toBe(first.report().duplicates);
  const [succeededAt] = lastRun();
  expect(succeededAt).toBeGreaterThanOrEqual(Date.parse(first.report().run.startedAt) / 1000);

  const nowhere = ['--redis', `redis://127.0.0.1:${await freePort()}`];
  expect((await project(nowhere).crawl(site.url, ...flags)).code).toBe(1);
  expect(lastRun()).toEqual([succeededAt, 1]);

  expect((await first.run('report', ...flags)).code).toBe(0);
  expect(lastRun()).toEqual([succeededAt, 1]);
  expect(figure('trawl_frontier_urls', { state: 'ok' })).toBe(200);
});

test('a Pushgateway that is down gives a warning, and the crawl succeeds', async () => {
  const site = await serveSite({ '*': tree(3) });
  const { code, stderr } = await project().crawl(site.url, '--pushgateway', `127.0.0.1:${await freePort()}`);
  expect(stderr).toMatch(/Warning: Cannot push .*connection refused/);
  expect(code).toBe(0);
});

test('`report --follow` gives the gauges of a detached crawl, and its success', async () => {
  const [redis, site, port] = await Promise.all([ownRedis(), serveSite({ '*': tree(10) }), freePort()]);
  const { flags, figure } = nightly();
  const crawl = project(['--redis', redis.url]);
  await crawl.crawl(site.url, '--detach');
  const follower = crawl.startCommand('report', '--follow', '--metrics-port', port, ...flags);
  await expect.poll(() => statusOf(`http://127.0.0.1:${port}/readyz`)).toBe(200);
  const text = await scrape(`http://127.0.0.1:${port}`);
  expect(total(text, 'trawl_frontier_urls', { state: 'waiting' })).toBe(1);
  expect(total(text, 'trawl_workers')).toBe(0);

  crawl.startWorker();
  expect((await follower.done).code).toBe(0);
  expect(figure('trawl_last_run_success')).toBe(1);
});

test('while Redis is away a worker is healthy but not ready', async () => {
  const [redis, port] = await Promise.all([ownRedis(), freePort()]);
  const statuses = () => Promise.all(['healthz', 'readyz'].map((path) => statusOf(`http://127.0.0.1:${port}/${path}`)));
  const worker = project(['--redis', redis.url]).startWorker('--metrics-port', port);
  await expect.poll(statuses).toEqual([200, 200]);
  await redis.kill();
  await expect.poll(statuses).toEqual([200, 503]);
  await redis.start();
  await expect.poll(statuses).toEqual([200, 200]);
  worker.kill('SIGTERM');
  expect((await worker.done).code).toBe(0);
});
