import { expect } from 'vitest';
import { sharedRedis } from '../support/redis.js';
import { sideBySide } from '../support/side-by-side.js';
import { project } from '../support/trawl.js';
import { childrenOf, expectCalm, expectWhole, freeze, gatedSite, kill, until } from './checks.js';

const redis = sharedRedis();
const onRedis = () => project(['--redis', redis.url]);
const workerOn = (crawl) => crawl.startWorker('--name', crawl.name);
const workersOf = async (crawl) => (await crawl.status())?.run.workers;

sideBySide({
  async 'the URLs of a killed worker are soon back in work, and few are fetched again'() {
    const [site, crawl] = [await gatedSite(200, 80), onRedis()];
    const [coordinator, doomed] = [crawl.start(site.url, '--workers', 0), workerOn(crawl)];
    await site.held(4);
    await kill(doomed);
    const killedAt = performance.now();
    const heir = workerOn(crawl);
    site.goOn();
    await until(() => site.repeats() > 0);
    expect(performance.now() - killedAt).toBeLessThan(15_000);
    expectCalm(await coordinator.done);
    expectCalm(await heir.done);
    expectWhole(crawl, site);
    expect(site.repeats()).toBeLessThanOrEqual(2 * 4);
    expect(crawl.report().run.retries).toBe(0);
  },

  async 'a worker that is frozen past its lease settles nothing when it wakes'() {
    const [site, crawl] = [await gatedSite(200, 80, 150), onRedis()];
    const sleeper = workerOn(crawl);
    expectCalm(await crawl.crawl(site.url, '--detach'));
    await site.held(4);
    const thaw = freeze(sleeper);
    site.goOn();
    const coordinator = crawl.startCommand('resume');
    await site.held();
    thaw();
    site.goOn();
    expectCalm(await sleeper.done);
    expectCalm(await coordinator.done);
    expectWhole(crawl, site);
  },

  async 'the embedded store survives the kill of a worker process, and then of all three'() {
    const [site, crawl] = [await gatedSite(300, 80, 200), project()];
    const first = crawl.start(site.url, '--workers', 3);
    await site.held();
    await until(async () => (await workersOf(crawl)) === 3);
    process.kill(childrenOf(first)[0], 'SIGKILL');
    await until(() => first.stderr.includes('Starting another'));
    site.goOn();
    await site.held();
    for (const pid of [first.child.pid, ...childrenOf(first)]) process.kill(pid, 'SIGKILL');
    await first.done;
    site.goOn();
    expectCalm(await crawl.run('resume'));
    expectWhole(crawl, site);
  },
});
