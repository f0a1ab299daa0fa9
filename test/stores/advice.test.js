import { expect, onTestFinished, test } from 'vitest';
import { openRedisStore } from '../../packages/redis/src/index.ts';
import { freePort } from '../support/processes.js';
import { ownRedis } from '../support/redis.js';
import { openStore, startCrawl } from './rig.js';

async function warningsAt(url) {
  const store = await openRedisStore(url, { log() {}, hurry: AbortSignal.abort() });
  onTestFinished(() => store.close());
  return store.warnings();
}

test('a Redis that denies CONFIG is not told to set appendonly, and a volatile policy gets no warning', async () => {
  const managed = ['--appendonly', 'no', '--maxmemory-policy', 'volatile-lru', '--rename-command', 'CONFIG', ''];
  const warnings = await warningsAt((await ownRedis(managed)).url);
  expect(warnings).toEqual([expect.stringContaining("add a replica, in its provider's settings")]);
  expect(warnings[0]).not.toContain('appendonly');
});

test('a database that Redis does not have is named', async () => {
  await expect(warningsAt(`${(await ownRedis()).url}/99`)).rejects.toThrow('has no database 99. Leave /99 out');
});

test("a replica's address is refused at the first write, instead of being waited for", async () => {
  const opened = await openStore('redis', await ownRedis(['--replicaof', '127.0.0.1', await freePort()]));
  await expect(startCrawl(opened, ['http://a.test/'])).rejects.toThrow(
    'is a read-only replica. Give --redis the address',
  );
});
