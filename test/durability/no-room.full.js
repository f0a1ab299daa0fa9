import { expect, onTestFinished } from 'vitest';
import { launch } from '../support/processes.js';
import { ownRedis } from '../support/redis.js';
import { sideBySide } from '../support/side-by-side.js';
import { CLI, project } from '../support/trawl.js';
import { expectCalm, expectWhole, gatedSite, until } from './checks.js';

/** No file may grow past `kilobytes`, which is how a full disk looks to a process. */
function crawlWithRoom(kilobytes, crawl, site) {
  const command = [process.execPath, CLI, site.url, '--name', crawl.name, '--rate', 'unlimited', ...crawl.where];
  const run = launch('sh', ['-c', `ulimit -f ${2 * kilobytes}; exec "$@"`, 'sh', ...command], {
    env: { PATH: process.env.PATH },
  });
  onTestFinished(() => void run.kill('SIGKILL'));
  return run.done;
}

sideBySide({
  async 'a full Redis stops the crawl with its answers recorded, and resume finishes it'() {
    const [redis, site] = [await ownRedis(), await gatedSite(200, 80)];
    const crawl = project(['--redis', redis.url]);
    const run = crawl.start(site.url);
    await site.held();
    await redis.call('CONFIG', 'SET', 'maxmemory', 1);
    site.goOn();
    expectCalm(await run.done, 1);
    expect(run.stderr).toContain('is out of memory');
    expect(crawl.pages()).toHaveLength(site.paths().length);
    expect(crawl.report().state).toBe('interrupted');
    await redis.call('CONFIG', 'SET', 'maxmemory', 0);
    expectCalm(await crawl.run('resume'));
    expectWhole(crawl, site);
    expect(site.repeats()).toBe(0);
  },

  async 'a worker waits out a full Redis, in which a crawl can still be cancelled and removed'() {
    const [redis, site] = [await ownRedis(), await gatedSite(200, 80)];
    const [crawl, other] = [project(['--redis', redis.url]), project(['--redis', redis.url])];
    const worker = crawl.startWorker('--name', crawl.name);
    await Promise.all([crawl, other].map((one) => one.crawl(site.url, '--detach')));
    await site.held();
    await redis.call('CONFIG', 'SET', 'maxmemory', 1);
    site.goOn();
    await until(() => worker.stderr.includes('is out of memory'));
    expectCalm(await other.run('cancel'));
    expectCalm(await other.run('rm'));
    await redis.call('CONFIG', 'SET', 'maxmemory', 0);
    expectCalm(await crawl.run('report', '--follow'));
    expectCalm(await worker.done);
    expect(worker.stderr.match(/out of memory/g)).toHaveLength(1);
    expectWhole(crawl, site);
  },

  async 'a full disk under pages.jsonl leaves whole lines, and resume finishes the crawl'() {
    const [redis, site] = [await ownRedis(), await gatedSite(300)];
    const crawl = project(['--redis', redis.url]);
    const ending = await crawlWithRoom(20, crawl, site);
    expectCalm(ending, 1);
    expect(ending.stderr).toMatch(/Cannot write to .*pages\.jsonl/);
    expect(crawl.pages().length).toBeLessThan(300);
    expectCalm(await crawl.run('resume'));
    expectWhole(crawl, site);
  },

  async 'a full disk under the embedded store is a clear stop, and resume finishes the crawl'() {
    const [site, crawl] = [await gatedSite(2000), project()];
    const ending = await crawlWithRoom(1100, crawl, site);
    expectCalm(ending, 1);
    expect(ending.stderr).toMatch(/The disk that holds .* is full/);
    expect(crawl.report()).toMatchObject({ state: 'interrupted', fetched: crawl.pages().length });
    expectCalm(await crawl.run('resume'));
    expectWhole(crawl, site);
  },
});
