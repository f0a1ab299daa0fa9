import { join } from 'node:path';
import { expect } from 'vitest';
import { Database } from '../../packages/embedded/src/database.ts';
import { sharedRedis } from '../support/redis.js';
import { sideBySide } from '../support/side-by-side.js';
import { project } from '../support/trawl.js';
import { childrenOf, expectCalm, expectWhole, gatedSite, isAlive, kill, lineCount, until } from './checks.js';

const redis = sharedRedis();
const onRedis = () => project(['--redis', redis.url]);
const workerOn = (crawl) => crawl.startWorker('--name', crawl.name);

/** Makes every lease last another hour, so that a run that waits for them cannot end. Says how many there are. */
async function prolongLeases(crawl) {
  const db = await Database.open(join(crawl.dir, '.trawl', crawl.name));
  const prolong = () => {
    const leases = db.rows('lease ');
    for (const { key } of leases) db.put(`lease ${key}`, String(db.now() + 3_600_000));
    return leases.length;
  };
  return db.write(prolong).finally(() => db.close());
}

sideBySide({
  async 'a killed coordinator takes its own workers along, others carry on, and the same command picks up'() {
    const [site, crawl] = [await gatedSite(200, 80), onRedis()];
    const command = [site.url, '--workers', 2];
    const [coordinator, remote] = [crawl.start(...command), workerOn(crawl)];
    await site.held();
    const rival = await crawl.crawl(...command);
    expectCalm(rival, 2);
    expect(rival.stderr).toContain(`Another trawl (process ${coordinator.child.pid}`);
    const [child] = childrenOf(coordinator);
    await kill(coordinator);
    await until(() => !isAlive(child));
    site.goOn();
    expectCalm(await remote.done);
    expect(new Set(site.paths()).size).toBe(site.size);
    expectCalm(await crawl.crawl(site.url));
    expectWhole(crawl, site);
  },

  async 'the embedded store resumes after a kill without waiting for leases'() {
    const [site, crawl] = [await gatedSite(200, 80), project()];
    const first = crawl.start(site.url);
    await site.held(4);
    await until(() => lineCount(crawl) > 0);
    await kill(first);
    expect((await crawl.status()).state).toBe('interrupted');
    expect(await prolongLeases(crawl)).toBeGreaterThan(0);
    site.goOn();
    const resumed = crawl.startCommand('resume');
    await until(() => site.repeats() > 0);
    expectCalm(await resumed.done);
    expectWhole(crawl, site);
    expect(site.repeats()).toBeLessThanOrEqual(2 * 4);
  },
});
