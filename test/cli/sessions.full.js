import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { crawled } from '../crawl/in-process.js';
import { behind, cookieFile, renewing, setting } from '../crawl/sites/sessions.js';
import { LEAF, links, many, redirect, serveSite } from '../support/site.js';
import { project, trawl } from '../support/trawl.js';

function filesHolding(dir, text) {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files
    .filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(text))
    .map(({ name }) => name);
}

test('worker processes share a session, and no cookie reaches the disk or the log', async () => {
  const session = renewing(25);
  const site = await serveSite({
    '/start': redirect('/', 302, { 'set-cookie': 'session=secret0; Path=/' }),
    '*': (request) => ({ ...session(request), delay: 40 }),
  });
  const crawl = project();
  const { code, stderr } = await crawl.crawl(
    `${site.url}start`,
    '--workers',
    3,
    '--host-concurrency',
    1,
    '--warc',
    '-v',
  );
  expect([code, crawl.report().ok, crawl.report().errors]).toEqual([0, 26, 0]);
  expect(stderr).not.toContain('secret');
  expect(filesHolding(crawl.dir, 'secret')).toEqual([]);
});

test('a new run on the embedded store gets its lost session back from the seed', async () => {
  const site = await serveSite({ '/': setting('visit=1', links('/a', '/b', '/c')), '*': behind('visit=1', LEAF) });
  const first = await crawled(site.url, { maxPages: 1 });
  expect((await first.again({ maxPages: 'none' })).report).toMatchObject({ ok: 4, errors: 0 });
  expect(site.paths().filter((path) => path === '/')).toHaveLength(2);
});

test('the jar is turned off by a flag, a variable or a config file, in either spelling', async () => {
  const site = await serveSite({ '/': setting('a=1', links('/next')), '/next': behind('a=1', LEAF) });
  const { dir } = project();
  writeFileSync(join(dir, 'trawl.yml'), 'no-cookie-jar: true');
  const ways = [[['--no-cookie-jar']], [['--config', join(dir, 'trawl.yml')]], [[], { TRAWL_COOKIE_JAR: 'off' }]];
  for (const [index, [flags, env]] of ways.entries()) {
    const { stdout } = await trawl(
      [site.url, '--dir', dir, '--name', `way${index}`, '--json', '--rate', 'unlimited', ...flags],
      { env },
    );
    expect(JSON.parse(stdout).byStatus).toEqual({ 200: 1, 403: 1 });
  }
});

test('the summary names a sign-in page that most pages redirect to, an empty shell and an unread robots.txt', async () => {
  const [site, down] = await Promise.all([
    serveSite({
      '/': links('/app', ...many(12, (n) => `/product/${n}`)),
      '/app': '<div id="root"></div><script src="/app.js"></script>',
      '*': ({ url }) => (url.startsWith('/login') ? LEAF : redirect(`/login?next=${url}`, 302)),
    }),
    serveSite({ '/robots.txt': { status: 503 } }),
  ]);
  const crawl = project();
  const { code, stderr } = await crawl.crawl(
    site.url,
    down.url,
    '--retries',
    0,
    '--cookies',
    cookieFile(site.host, 'id', 'old'),
  );
  expect(stderr).toContain(`12 of the last 14 pages redirected to one sign-in page, ${site.url}login. The session`);
  expect(stderr).toContain('The crawl was not logged in for many of its pages.');
  expect(code).toBe(1);
  expect(stderr).toMatch(/1 page, such as \S+\/app, .* --render/);
  expect(stderr).toMatch(new RegExp(`robots.txt could not be read.* 1 URL.* trawl retry ${crawl.name}`));
});
