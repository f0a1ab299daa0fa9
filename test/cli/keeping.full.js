import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { launch } from '../support/processes.js';
import { bothStores } from '../support/redis.js';
import { links, many, serveSite, wide } from '../support/site.js';
import { CLI, project } from '../support/trawl.js';

const STORES = bothStores();
const HANDLER = 'export default (page) => ({ paragraphs: page.$("p").length });';
const product = ({ url }) => `<title>${url}</title><nav>Menu</nav>
  <main><h1>=Item ${url}</h1><p>One</p><p><a href="/">Home</a></p><img src="${url}.png"></main>`;

describe.each(STORES)('on the %s store', (_, store) => {
  test('two workers keep data, Markdown and WARC of every page, and each export holds them all', async () => {
    const [site, crawl] = [await serveSite(wide(40, product)), project(store())];
    writeFileSync(join(crawl.dir, 'handler.mjs'), HANDLER);
    const keep = ['--extract', 'name=h1', '--extract', 'images[]=img@src', '--handler', 'handler.mjs'];
    expect((await crawl.crawl(site.url, ...keep, '--markdown', '--warc', '--workers', 2, '--rate', 40)).code).toBe(0);

    const page = crawl.page(`${site.url}p7`);
    expect(page.data).toEqual({ name: '=Item /p7', images: ['/p7.png'], paragraphs: 2 });
    expect(crawl.read(page.markdown)).toContain(`[Home](${site.url})`);
    expect(crawl.read(page.markdown)).not.toContain('Menu');
    expect(new Set(crawl.pages().map(({ markdown }) => markdown)).size).toBe(40);
    const warc = readdirSync(join(crawl.folder, 'warc'))
      .map((file) => gunzipSync(readFileSync(join(crawl.folder, 'warc', file))))
      .join('');
    const archived = warc.match(/(?<=^WARC-Target-URI: )\S+/gm).sort();
    const requested = [...crawl.pages().map(({ url }) => url), `${site.url}robots.txt`];
    expect(archived).toEqual([...requested, ...requested].sort());

    const [jsonl, csv, edges, sitemap] = await Promise.all(
      ['jsonl', 'csv', 'links', 'sitemap'].map(
        async (format) => (await crawl.run('export', '--format', format)).stdout,
      ),
    );
    expect(jsonl).toBe(crawl.read('pages.jsonl'));
    expect(csv.match(/'=Item/g)).toHaveLength(39);
    expect(edges.match(/^http/gm)).toHaveLength(78);
    expect(sitemap.match(/<loc>/g)).toHaveLength(40);
  });
});

test('a worker leaves alone a crawl whose handler it lacks, status says so, and one that has it does the work', async () => {
  const [site, crawl] = [await serveSite(wide(3, product)), project(STORES[1][1]())];
  writeFileSync(join(crawl.dir, 'handler.mjs'), HANDLER);
  const lacking = crawl.startWorker('--name', crawl.name);
  expect((await crawl.crawl(site.url, '--detach', '--handler', 'handler.mjs')).stdout).toBe(`${crawl.name}\n`);
  await expect.poll(async () => (await crawl.run('status')).stdout).toContain('lacking the handler handler.mjs');
  expect(site.log).toEqual([]);

  expect((await crawl.startWorker('--name', crawl.name, '--handler', 'handler.mjs').done).code).toBe(0);
  expect((await crawl.run('report')).code).toBe(0);
  expect(crawl.pages().map(({ data }) => data.paragraphs)).toEqual([0, 2, 2]);
  expect((await lacking.done).code).toBe(0);
});

test('an export piped into head ends quietly', async () => {
  const [site, crawl] = [await serveSite({ '/': links(...many(20_000, (n) => `/p${n}`)) }), project()];
  await crawl.crawl(site.url, '-d', 0);
  const command = [process.execPath, CLI, 'export', crawl.name, '--format', 'links', ...crawl.where];
  const result = await launch('bash', ['-o', 'pipefail', '-c', '"$@" | head -n 1', '-', ...command]).done;
  expect(result).toMatchObject({
    code: 0,
    stderr: '',
    stdout: expect.stringMatching(/^source,target,text,nofollow\s+$/),
  });
});
