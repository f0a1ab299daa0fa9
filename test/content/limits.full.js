import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { bothStores } from '../support/redis.js';
import { links, serveSite } from '../support/site.js';
import { project } from '../support/trawl.js';
import { handlerFile, keeping } from './keeping.js';

const FAULTY_HANDLER = `export default async ({ url }) => {
  await new Promise((resolve) => setTimeout(resolve, 5));
  if (url.endsWith('/loop')) for (;;);
  if (url.endsWith('/exit')) process.exit(1);
  if (url.endsWith('/timer')) await new Promise(() => setTimeout(() => { throw new Error('late'); }));
  return { handled: true };
};`;

describe.each(bothStores())('on the %s store', (_, store) => {
  test("a handler's faults mark their own pages, which keep their links and content", async () => {
    const faults = { loop: 'still busy after 1 s', exit: 'called process.exit(1)', timer: 'late' };
    const site = await serveSite({
      '/': links('/loop', '/exit', '/timer', '/fine'),
      '*': ({ url }) => `<h1>${url}</h1>${url.endsWith('-next') ? '' : links(`${url}-next`)}`,
    });
    const crawl = project(store());
    writeFileSync(join(crawl.dir, 'handler.mjs'), FAULTY_HANDLER);
    const flags = ['--handler', 'handler.mjs', '--extract', 'h=h1', '--markdown', '--process-timeout', '1s'];
    expect((await crawl.crawl(site.url, ...flags)).code).toBe(0);

    for (const [name, reason] of Object.entries(faults)) {
      const page = crawl.page(`${site.url}${name}`);
      expect(page).toMatchObject({ outcome: 'ok', handlerError: `handler: ${reason}`, data: { h: `/${name}` } });
      expect(crawl.read(page.markdown)).toContain(`# /${name}`);
    }
    expect(crawl.pages().filter(({ data }) => data.handled)).toHaveLength(6);
    expect(site.repeats()).toBe(0);
  });

  test('the time for which a worker is frozen does not count against a page', async () => {
    const [site, crawl] = [await serveSite({ '/': 'page' }), project(store())];
    const handler = `import { existsSync, writeFileSync } from 'node:fs';
      export default async () => {
        writeFileSync('begun', '');
        while (!existsSync('thawed')) await new Promise((resolve) => setTimeout(resolve, 10));
        await new Promise((resolve) => setTimeout(resolve, 200));
        return 'done';
      };`;
    writeFileSync(join(crawl.dir, 'handler.mjs'), handler);
    const run = crawl.start(site.url, '--handler', 'handler.mjs', '--process-timeout', '2s');
    await expect.poll(() => existsSync(join(crawl.dir, 'begun'))).toBe(true);
    run.kill('SIGSTOP');
    await sleep(3000);
    writeFileSync(join(crawl.dir, 'thawed'), '');
    run.kill('SIGCONT');
    expect(await run.done).toMatchObject({ code: 0 });
    expect(crawl.page(site.url).data).toEqual({ value: 'done' });
  });
});

test('a handler that fills its heap costs only its own page', async () => {
  const handler = await handlerFile(`export default async ({ response: { text } }) => {
    await new Promise((resolve) => setTimeout(resolve, text === 'bad' ? 1 : 50));
    const hoard = [];
    while (text === 'bad') hoard.push(new Array(100_000).fill(0.5));
    return text;
  };`);
  const { keep } = await keeping({ handler });
  expect(await Promise.all([keep('bad'), keep('good')])).toEqual([
    { handlerError: 'handler: needed more than 768 MB' },
    { data: { value: 'good' } },
  ]);
});

test('a crawl whose pages all hang in a shared handler holds up another only once', async () => {
  const handler = await handlerFile(`export default ({ response: { text } }) => {
    while (text === 'bad');
    return text;
  };`);
  const { keep, open } = await keeping({ handler, processTimeoutMs: 1000 });
  const other = await open('other');
  let timedOut = 0;
  for (let page = 0; page < 20; page++)
    keep('bad').then(
      () => timedOut++,
      () => {},
    );
  for (let page = 0; page < 20; page++) expect(await other.keep('good')).toEqual({ data: { value: 'good' } });
  expect(timedOut).toBeLessThan(5);
});
