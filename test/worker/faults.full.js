import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/processes.js';
import { bothStores, ownRedis } from '../support/redis.js';
import { links, serveSite, wide } from '../support/site.js';
import { project, startTrawl } from '../support/trawl.js';

const LONG_BLOG_URL = '/blog/a-rather-long-title-of-a-post-about-crawling-the-web-politely-and-quickly.html';

test('a shared worker leaves only the crawl whose folder cannot be written, says why, and takes it up again', async () => {
  const flags = ['--redis', (await ownRedis()).url];
  const [blocked, healthy] = [project(flags), project(flags)];
  const [one, other] = await Promise.all([serveSite(wide(3)), serveSite(wide(3))]);
  const dir = scratch();
  mkdirSync(join(dir, blocked.name));
  writeFileSync(join(dir, blocked.name, 'markdown'), '');
  const worker = startTrawl(['worker', ...flags, '--dir', dir]);

  await blocked.crawl(one.url, '--markdown', '--detach');
  await expect.poll(async () => (await blocked.run('status')).stdout).toMatch(/Cannot write to .*markdown/);
  expect(await healthy.crawl(other.url, '--markdown', '--workers', 0)).toMatchObject({ code: 0 });
  expect(healthy.report().ok).toBe(3);
  expect(worker.stderr).toContain(`Leaving crawl "${blocked.name}" alone`);

  rmSync(join(dir, blocked.name, 'markdown'));
  expect(await blocked.run('resume', '--workers', 0)).toMatchObject({ code: 0 });
  expect(blocked.report()).toMatchObject({ ok: 3, errors: 0 });
});

describe.each(bothStores())('on %s', (_, flags) => {
  test('an --exclude that backtracks does not hang on a long URL', async () => {
    const site = await serveSite({ '/': links(LONG_BLOG_URL, '/blog/a-b.pdf'), [LONG_BLOG_URL]: '<p>post' });
    const crawl = project(flags());
    expect(await crawl.crawl(site.url, '--exclude', '/blog/([a-z0-9]+-?)+\\.pdf$')).toMatchObject({ code: 0 });
    expect(site.paths()).toEqual(['/', LONG_BLOG_URL]);
  });

  test('SIGTERM ends a crawl whose handler never returns, and its page is left for the next run', async () => {
    const site = await serveSite(wide(1));
    const crawl = project(flags());
    const handler = join(crawl.dir, 'loop.mjs');
    writeFileSync(handler, 'export default async () => { await null; for (;;); };');
    const run = crawl.start(site.url, '--handler', handler, '--process-timeout', '1h');
    await expect.poll(() => site.paths()).toEqual(['/']);
    run.kill('SIGTERM');
    await run.done;
    expect(crawl.report()).toMatchObject({ state: 'cancelled', fetched: 0, remaining: 1 });
  });
});
