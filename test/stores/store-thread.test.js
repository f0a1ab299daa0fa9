import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { availableParallelism } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { openEmbeddedStore } from '../../packages/embedded/src/index.ts';
import { ProcessMutex } from '../../packages/embedded/src/process-mutex.ts';
import { THREAD_STARTS } from '../../packages/threads/src/protocol.ts';
import { scratch } from '../support/processes.js';
import { page, startCrawl } from './rig.js';

const BUILT_ENTRY = new URL('../../dist/processing-thread.js', import.meta.url);
const urlOf = (n) => `http://a.test/${n}`;
const linkToNext = ({ url }) => page(urlOf(Number(url.split('/').at(-1)) + 1000));

/** A crawl that has settled its seeds, and then counts as blocked by other workers. */
async function blockedCrawl(entry) {
  const roles = [];
  const onStart = (role) => roles.push(role);
  subscribe(THREAD_STARTS, onStart);
  const answered = new Promise((resolve) =>
    process.once('worker', (worker) => worker.once('message', resolve).once('exit', resolve)),
  );
  const store = openEmbeddedStore(scratch(), undefined, entry);
  const seeds = Array.from({ length: 1000 }, (_, n) => urlOf(n));
  const rig = await startCrawl({ store }, seeds, { depth: 1 });
  onTestFinished(() => {
    unsubscribe(THREAD_STARTS, onStart);
    return rig.crawl.close();
  });
  const turn = rig.turn('a.test', linkToNext);
  await turn.call({ want: 1000 });
  await turn.call({ want: 0 });
  expect(roles).toEqual([]);
  // Twice at most, since a new second may begin in between.
  while (roles.length === 0) {
    ProcessMutex.blockedMs += 200;
    await rig.turn('a.test', linkToNext).call({ want: 0 });
  }
  expect(roles).toEqual(['store']);
  await answered;
  return rig;
}

test.runIf(availableParallelism() > 1).each([
  ['moves to a thread', BUILT_ENTRY],
  ['does without a thread that cannot start', new URL('missing.js', BUILT_ENTRY)],
])("a blocked worker's store %s, and records each page once", async (_, entry) => {
  const rig = await blockedCrawl(entry);
  const turn = rig.turn('a.test', linkToNext);
  expect((await turn.call({ want: 1000 })).leases).toHaveLength(1000);
  await turn.call({ settle: 500 });
  expect((await turn.repeat()).result).toBe('repeated');
  expect((await turn.call()).closed).toBe(true);

  const urls = (await rig.visits()).map(({ url }) => url);
  expect(urls.sort()).toEqual(Array.from({ length: 2000 }, (_, n) => urlOf(n)).sort());
  expect(await rig.report()).toMatchObject({ fetched: 2000, remaining: 1000 });
});
