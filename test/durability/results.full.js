import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ownRedis, sharedRedis } from '../support/redis.js';
import { sideBySide } from '../support/side-by-side.js';
import { project, trawl } from '../support/trawl.js';
import { expectCalm, expectWhole, gatedSite, lineCount, until } from './checks.js';

const redis = sharedRedis();

sideBySide({
  async 'a detached crawl is followed from anywhere, and its named worker waits through a cancel'() {
    const [site, crawl] = [await gatedSite(100, 30), project(['--redis', redis.url])];
    const worker = crawl.startWorker('--name', crawl.name);
    expect((await crawl.crawl(site.url, '--detach')).stdout).toBe(`${crawl.name}\n`);
    const follower = crawl.startCommand('report', '--follow');
    await until(() => lineCount(crawl) === 30);

    expectCalm(await crawl.run('rm'), 2);
    expectCalm(await crawl.run('cancel'));
    site.goOn();
    expectCalm(await follower.done, 4);
    expectCalm(await crawl.run('resume', '--workers', 0));
    expectCalm(await worker.done);
    expectWhole(crawl, site);
    expect(site.repeats()).toBe(0);
  },

  async '--trim-results frees Redis, and elsewhere the folder with the only copy is named'() {
    const [site, crawl] = [await gatedSite(100), project(['--redis', redis.url])];
    expectCalm(await crawl.crawl(site.url, '--trim-results'));
    expect(await redis.call('KEYS', `*${crawl.name}*:visits`)).toEqual([]);
    for (const command of [['report'], ['resume'], ['export', '--format', 'urls']]) {
      const elsewhere = await project(['--redis', redis.url], crawl.name).run(...command);
      expectCalm(elsewhere, 1);
      expect(elsewhere.stderr).toContain(crawl.folder);
    }
    expectWhole(crawl, site);
  },

  async 'missing, torn and edited files are rebuilt from the store, and rm leaves them'() {
    const [site, crawl] = [await gatedSite(100), project()];
    expectCalm(await crawl.crawl(site.url));
    const [path, whole] = [join(crawl.folder, 'pages.jsonl'), crawl.read('pages.jsonl')];
    for (const damage of [
      () => appendFileSync(path, '{"url":"http://torn'),
      () => writeFileSync(path, whole.slice(whole.indexOf('\n') + 1)),
      () => rmSync(crawl.folder, { recursive: true }),
    ]) {
      damage();
      expectCalm(await crawl.run('report'));
      expect(crawl.read('pages.jsonl')).toBe(whole);
    }
    expectCalm(await crawl.run('rm'));
    expectCalm(await crawl.run('status'), 2);
    expectWhole(crawl, site);
  },

  async 'rm --older-than removes every key of old crawls, and their named workers exit'() {
    const [own, site] = [await ownRedis(), await gatedSite(30, 5)];
    const crawl = project(['--redis', own.url]);
    const [worker, run] = [crawl.startWorker('--name', crawl.name), crawl.start(site.url, '--workers', 0)];
    await site.held();
    run.kill('SIGINT');
    await until(async () => (await own.call('HGET', `trawl:{${crawl.name}}:meta`, 'state')).includes('"cancel"'));
    site.goOn();
    expectCalm(await run.done, 130);
    const crawlKeys = () => own.call('KEYS', `*${crawl.name}*`);
    expectCalm(await trawl(['rm', '--older-than', '1d', ...crawl.where]));
    expect(await crawlKeys()).not.toEqual([]);
    expectCalm(await trawl(['rm', '--older-than', '0.001', ...crawl.where]));
    expectCalm(await worker.done);
    expect(await crawlKeys()).toEqual([]);
    expect(crawl.pages().length).toBeGreaterThanOrEqual(5);
  },
});
