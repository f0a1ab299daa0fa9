import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/processes.js';
import { bothStores } from '../support/redis.js';
import { LEAF, links, redirect, serveSite, tree, wide } from '../support/site.js';
import { project, trawl } from '../support/trawl.js';

const everyFileIn = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => [entry.name, readFileSync(join(entry.parentPath, entry.name))])
    .map(([name, bytes]) => (name.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString('latin1'))
    .join('\n');

describe.each(bothStores())('on the %s store', (storeName, store) => {
  test('a name is one crawl: run again it ends as before, other seeds are refused, and --fresh starts over', async () => {
    const site = await serveSite({ '/': links('/gone', '/loop', '/ok'), '/loop': redirect('/loop'), '/ok': LEAF });
    const crawl = project(store());
    const first = await crawl.crawl(site.url, '--json', '--fail-on', 'broken-links', '--fail-on', 'redirect-loops:1');
    expect(first.code).toBe(3);
    expect(JSON.parse(first.stdout)).toEqual(crawl.report());
    expect(first.stderr).toContain(`404 ${site.origin}/gone, on ${site.url}`);
    expect(first.stderr.match(/--fail-on [\w-]+/g)).toEqual(['--fail-on broken-links']);
    expect(crawl.read('broken-links.csv').trim().split(/\r?\n/)).toEqual([
      'url,status,reason,source,text',
      `${site.origin}/gone,404,,${site.url},link`,
    ]);

    const pages = crawl.read('pages.jsonl');
    rmSync(crawl.folder, { recursive: true });
    expect(await crawl.crawl(site.url)).toMatchObject({ code: 3, stderr: expect.stringContaining('Nothing was left') });
    expect(crawl.read('pages.jsonl')).toBe(pages);

    const other = await crawl.crawl(`${site.origin}/ok`);
    expect(other).toMatchObject({ code: 2, stderr: expect.stringContaining(`${site.url}, not ${site.origin}/ok`) });
    const scope = await crawl.crawl(site.url, '--scope', 'path');
    expect(scope).toMatchObject({ code: 2, stderr: expect.stringContaining('--scope site, not path') });
    expect(site.paths()).toHaveLength(4);

    expect((await crawl.crawl(`${site.origin}/ok`, '--fresh')).code).toBe(0);
    expect(crawl.pages()).toHaveLength(1);
  });

  test('status, list and rm; the results outlive the stored crawl', async () => {
    const [site, crawl] = [await serveSite({ '*': tree(7) }), project(store())];
    const { code, stderr } = await crawl.crawl(site.url, '-d', 1, '--fail-on', 'incomplete');
    expect(code).toBe(3);
    expect(stderr).toMatch(/stopped at --depth: 3 pages.*Remaining +4 URLs.*trawl resume .* --depth none/s);
    const [status, list] = await Promise.all([crawl.status(), trawl(['list', '--json', ...crawl.where])]);
    expect(status).toMatchObject({ state: 'limited', fetched: 3, remaining: 4 });
    expect(JSON.parse(list.stdout).map(({ name }) => name)).toContain(crawl.name);
    expect((await crawl.run('rm')).code).toBe(0);
    const [gone, urls] = await Promise.all([crawl.run('status'), crawl.run('export', '--format', 'urls')]);
    expect(gone.code).toBe(2);
    expect(urls.stdout.trim().split('\n').sort()).toEqual([site.url, `${site.url}p1`, `${site.url}p2`]);
  });

  test('credentials are sent in every run, and are in no output and no file', async () => {
    const page = { body: links('/next'), headers: { 'set-cookie': 'session=hunter4' } };
    const [site, crawl, jar] = [await serveSite({ '*': page }), project(store()), join(scratch(), 'jar')];
    writeFileSync(jar, `${site.host}\tFALSE\t/\tFALSE\t0\tid\thunter3\n`);
    const credentials = ['--user', 'ann:hunter1', '-H', 'X-Token: hunter2', '--cookies', jar];
    const runs = [await crawl.crawl(site.url, ...credentials, '--warc', '-v', '-d', 0)];
    runs.push(await crawl.run('resume', '-d', 1));
    if (storeName === 'embedded') {
      expect(runs[1]).toMatchObject({ code: 2, stderr: expect.stringContaining('--header and --user and --cookies') });
      runs.push(await crawl.run('resume', '-d', 1, ...credentials));
    }
    runs.push(await crawl.run('status', '--json'));

    expect(site.paths()).toEqual(['/', '/next']);
    const basic = btoa('ann:hunter1');
    for (const { headers } of site.log)
      expect(headers).toMatchObject({ authorization: `Basic ${basic}`, 'x-token': 'hunter2' });
    // Redis keeps the site's own cookie from run to run, and the embedded store keeps none on disk.
    const lastCookie = storeName === 'embedded' ? 'id=hunter3' : 'id=hunter3; session=hunter4';
    expect(site.log.map(({ headers }) => headers.cookie)).toEqual(['id=hunter3', 'id=hunter3', lastCookie]);
    expect(new RegExp(`hunter|${basic}`).exec(JSON.stringify(runs) + everyFileIn(crawl.dir))?.[0]).toBeUndefined();
  });
});

test('a flag beats a variable beats the file, and a crawl without a name gets one', async () => {
  const [site, cwd] = [await serveSite(wide(20)), scratch()];
  const config = `urls: [${site.url}]\nrate:\u00a0unlimited\nmax-pages: 2\nuserAgent: file\nheaders: {X-From: file}`;
  // As it is pasted from a web page.
  writeFileSync(join(cwd, 'trawl.yaml'), ['```yaml', config, '```'].join('\r\n'));
  const env = { TRAWL_MAX_PAGES: '3', TRAWL_USER_AGENT: 'variable', TRAWL_UNKNOWN: '1' };
  const { code, stdout, stderr } = await trawl(['--config', 'trawl.yaml', '--max-pages', 4, '-q', '--json'], {
    cwd,
    env,
  });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(site.paths()).toHaveLength(4);
  expect(site.log[0].headers).toMatchObject({ 'user-agent': 'variable', 'x-from': 'file' });
  const { name } = JSON.parse(stdout);
  expect(name).toContain(site.host);
  expect(existsSync(join(cwd, 'crawls', name, 'report.html'))).toBe(true);
});

test('seeds come from stdin, a bad line is named, and JSON logs are all JSON', async () => {
  const site = await serveSite({ '*': LEAF });
  const input = `\uFEFFPages to check;\r\n\r\nTeam;URL\r\nweb;"${site.url}a?x=1;y=2"\r\nold;ftp://x\r\nops; ${site.url}b \r\n`;
  const args = ['crawl', '--seeds', '-', '--log-format', 'json', '--rate', 'unlimited'];
  const { code, stderr } = await trawl(args, { input, cwd: scratch() });
  expect([code, site.paths().sort()]).toEqual([0, ['/a?x=1;y=2', '/b']]);
  const logs = stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(logs.find(({ level }) => level === 'warn').msg).toMatch(/line 5/i);
});

test('a path scope that takes in the whole site is warned of', async () => {
  const site = await serveSite({ '/docs': LEAF });
  const { stderr } = await project().crawl(`${site.url}docs`, '--scope', 'path', '-q');
  expect(stderr).toContain(`write ${site.url}docs/.`);
});

test.each([
  ['robots.txt forbids it', { '/robots.txt': 'User-agent: *\nDisallow: /' }, (url) => url, /--ignore-robots/],
  ['the seed asks for a password', { '/': { status: 401 } }, (url) => url, /401.*credentials/],
  ['a seed without a scheme got https', {}, (url) => url.slice(7), /Crawling https:.*write http:\/\//s],
])('a crawl with no page exits 1 and says what to do: %s', async (_, routes, seed, advice) => {
  const { code, stderr } = await project().crawl(seed((await serveSite(routes)).url), '--retries', 0);
  expect(stderr).toMatch(advice);
  expect(code).toBe(1);
});
