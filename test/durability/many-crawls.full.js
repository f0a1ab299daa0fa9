import { expect, onTestFinished, test } from 'vitest';
import { givenFrom } from '../../packages/core/src/index.ts';
import { openStore, startCrawl } from '../stores/rig.js';
import { launch, scratch } from '../support/processes.js';
import { ownRedis } from '../support/redis.js';
import { serveSite, tree } from '../support/site.js';
import { CLI } from '../support/trawl.js';

const CRAWLS = 130;

test('one worker finishes 130 crawls with 256 file descriptors', async () => {
  const [redis, site] = [await ownRedis(), await serveSite({ '*': tree(3) })];
  const opened = await openStore('redis', redis);
  const runs = [];
  const { hostname, port } = new URL(site.url);
  while (runs.length < CRAWLS) {
    const authority = `site${runs.length}.test:${port}`;
    const given = givenFrom({ rate: 'unlimited', hostConcurrency: 1, resolve: `${authority}:${hostname}` }, 'the test');
    runs.push(await startCrawl(opened, [`http://${authority}/`], given));
  }

  const command = [process.execPath, CLI, 'worker', '--redis', redis.url, '--dir', scratch()];
  const worker = launch('sh', ['-c', 'ulimit -n 256 && exec "$@"', 'sh', ...command]);
  onTestFinished(() => void worker.kill('SIGKILL'));
  let peakConnections = 0;
  async function unfinished() {
    peakConnections = Math.max(peakConnections, (await redis.call('CLIENT', 'LIST')).trim().split('\n').length);
    const controls = await Promise.all(runs.map(({ frontier }) => frontier.control()));
    return controls.filter(({ ended }) => !ended).length;
  }
  await expect.poll(unfinished, { timeout: 50_000, interval: 250 }).toBe(0);

  for (const run of runs) expect(await run.report()).toMatchObject({ state: 'finished', ok: 3, errors: 0 });
  // The worker's six, and this test's two.
  expect(peakConnections).toBeLessThanOrEqual(8);
  expect(worker.stderr).not.toMatch(/Warning|EMFILE/);
});
