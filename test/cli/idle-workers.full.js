import { describe, expect, onTestFinished, test } from 'vitest';
import { openEmbeddedStore } from '../../packages/embedded/src/index.ts';
import { openRedisStore } from '../../packages/redis/src/index.ts';
import { startCrawl } from '../stores/rig.js';
import { bothStores, ownRedis } from '../support/redis.js';
import { project } from '../support/trawl.js';

const FAULT = 'Cannot write /data/docs (permission denied).';

/** A seeded crawl that no real worker is on, so that the test can play its members. */
async function waitingCrawl(storeFlags) {
  const crawl = project(storeFlags);
  const [, url] = storeFlags;
  const store = url
    ? await openRedisStore(url, { log() {}, hurry: AbortSignal.abort() })
    : openEmbeddedStore(crawl.dir);
  onTestFinished(() => store.close());
  await startCrawl({ store }, ['http://127.0.0.1:1/'], {}, crawl.name);
  const { frontier } = await store.open(crawl.name);
  const keepAlive = (...members) => Promise.all(members.map((member) => frontier.attend(member)));
  return { crawl, keepAlive };
}

describe.each(bothStores())('on the %s store', (_, store) => {
  test('status and a waiting command say why workers leave a crawl alone', async () => {
    const { crawl, keepAlive } = await waitingCrawl(store());
    const members = [
      { id: 'no-disk', role: 'declined', fault: FAULT },
      { id: 'no-handler', role: 'declined' },
    ];
    await keepAlive(...members);
    expect((await crawl.status()).run.live).toMatchObject({
      workers: [],
      lackingHandler: ['no-handler'],
      faults: [{ worker: 'no-disk', fault: FAULT }],
    });

    await keepAlive(...members);
    const { stdout } = await crawl.run('status');
    expect(stdout).toMatch(/Idle +no-handler \(lacking/);
    expect(stdout).toContain(`no-disk left this crawl: ${FAULT}`);

    const waiting = crawl.startCommand('report', '--follow');
    await expect
      .poll(() => keepAlive(...members).then(() => waiting.stderr))
      .toContain(`No worker is on this crawl: no-disk left it after a fault. ${FAULT}`);
  });
});

test('on the embedded store, a crawl without a worker is to be resumed, not given a Redis worker', async () => {
  const { crawl } = await waitingCrawl([]);
  const waiting = crawl.startCommand('report', '--follow');
  await expect.poll(() => waiting.stderr).toContain('No worker is on this crawl');
  expect(waiting.stderr).toContain(`trawl resume ${crawl.name}`);
  expect(waiting.stderr).not.toContain('--redis');
});

test('a crawl whose time ran out before any worker came says so, and does not blame the seeds', async () => {
  const crawl = project(['--redis', (await ownRedis()).url]);
  const { code, stderr } = await crawl.crawl('http://127.0.0.1:1/', '--workers', 0, '--max-time', '1s');
  expect(code).toBe(1);
  expect(stderr).toContain('No page was fetched before --max-time');
});
