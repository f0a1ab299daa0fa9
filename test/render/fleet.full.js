import { existsSync, lstatSync, readlinkSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/processes.js';
import { bothStores, ownRedis } from '../support/redis.js';
import { links, many, serveSite } from '../support/site.js';
import { project, startTrawl } from '../support/trawl.js';
import { app, browsersOf, stillAlive } from './support.js';

const ROUTER = app("fetch('/api/' + location.hash.slice(2)).then((response) => response.text()).then(show)");

describe.each(bothStores())('on the %s store', (_, storeFlags) => {
  test('kill -9 leaves no browser, and the next run removes its profile and gives every route its Markdown', async () => {
    const routes = many(12, (n) => `route${n}`);
    const site = await serveSite({
      '/': ROUTER,
      '/api/': links(...routes.map((route) => `#/${route}`)),
      // The first time, this route keeps its tab in an endless script.
      '/api/route5': (_, nth) => (nth === 1 ? '<img src=x onerror="for (;;);">' : '<h1>About /api/route5</h1>'),
      '*': ({ url }) => `<h1>About ${url}</h1>`,
    });
    const crawl = project(storeFlags());
    const args = [site.url, '--render', 'auto', '--markdown'];
    const first = crawl.start(...args);
    await expect.poll(() => site.paths().includes('/api/route5') && crawl.pages().length > 6).toBe(true);
    const browsers = browsersOf(first.child.pid);
    expect(browsers.length).toBeGreaterThan(2);
    const [, profile] = /--user-data-dir=(\S+)/.exec(browsers[0].args);
    // The full browser keeps a socket in a second folder. The headless shell has none.
    const link = join(profile, 'SingletonSocket');
    const folders = [profile, ...(lstatSync(link, { throwIfNoEntry: false }) ? [dirname(readlinkSync(link))] : [])];
    expect(folders.filter(existsSync)).toEqual(folders);
    first.kill('SIGKILL');
    await expect.poll(() => stillAlive(browsers)).toEqual([]);

    expect((await crawl.crawl(...args)).code).toBe(0);
    expect(crawl.pages()).toHaveLength(13);
    expect(folders.filter(existsSync)).toEqual([]);
    for (const route of routes) {
      expect(crawl.read(crawl.page(`${site.url}#/${route}`).markdown)).toContain(`# About /api/${route}`);
    }
  });
});

test('Ctrl-C does not wait for a page that is stuck, and leaves it for the next run', async () => {
  const site = await serveSite({
    '/': ROUTER,
    '/api/': (_, nth) => (nth === 1 ? '<img src=x onerror="for (;;);">' : 'done'),
  });
  const crawl = project();
  const args = [site.url, '--render', 'always', '--timeout', '1h', '--extract', 'root=#root'];
  const first = crawl.start(...args);
  await expect.poll(() => site.paths()).toContain('/api/');
  const browsers = browsersOf(first.child.pid);
  first.kill('SIGINT');
  await first.done;
  await expect.poll(() => stillAlive(browsers)).toEqual([]);
  expect(crawl.pages()).toEqual([]);
  await crawl.crawl(...args);
  expect(crawl.page(site.url).data.root).toBe('done');
});

test('a worker without a browser leaves the crawl to one that has one, and status says why', async () => {
  const site = await serveSite({ '/': ROUTER, '/api/': 'done' });
  const crawl = project(['--redis', (await ownRedis()).url]);
  const bare = scratch();
  symlinkSync(process.execPath, join(bare, 'node'));
  startTrawl(['worker', ...crawl.where], { env: { PATH: bare } });
  const run = crawl.start(site.url, '--render', 'auto', '--workers', 0);
  await expect.poll(async () => (await crawl.run('status')).stdout).toContain('needs Chromium');
  expect(site.log).toEqual([]);

  crawl.startWorker();
  expect((await run.done).code).toBe(0);
  expect(crawl.page(site.url).rendered).toBe(true);
});

test('a worker whose --browser is not a program does not start', async () => {
  const { url } = await ownRedis();
  const { code, stderr } = await startTrawl(['worker', '--redis', url, '--browser', '/no/such/browser']).done;
  expect([code, stderr]).toEqual([2, expect.stringContaining('--browser /no/such/browser is not a program')]);
});

test('a browser that does not start is named, and its page is kept for the next run', async () => {
  const site = await serveSite({ '/': ROUTER, '/api/': 'done' });
  const crawl = project();
  const { code, stderr } = await crawl.crawl(site.url, '--render', 'auto', '--browser', process.execPath);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`Cannot start the browser ${process.execPath}`)]);
  await crawl.crawl(site.url, '--render', 'auto');
  expect(crawl.pages()).toMatchObject([{ outcome: 'ok', rendered: true }]);
});
