// Writers that move the shards' logs into the output, beside rivals, a collector and a Redis that goes back in time.

import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { requeueOf, systemClock, WRITER_LEASE_MS } from '../../packages/core/src/index.ts';
import {
  Collector,
  Dataset,
  emptyManifest,
  fetchWithShardParts,
  flushLogs,
  Mirror,
  makeFolder,
  readTable,
  removeLostParts,
} from '../../packages/dataset/src/index.ts';
import { LogWriter } from '../../packages/dataset/src/shards/log-writer.ts';
import { createDiskPool, FolderStore } from '../../packages/storage/src/folder.ts';
import { scratch } from '../support/processes.js';
import { sharedRedis } from '../support/redis.js';
import { page } from './rig.js';
import { SHARDS, SITES, shardedRuns } from './sharded-run.js';

const redis = sharedRedis();
const PAGES = 4;
const urlsOf = (site) => Array.from({ length: PAGES }, (_, number) => `http://${site}/${number}`);
const ALL = SITES.flatMap(urlsOf).sort();
const chain = ({ url }) => page(...ALL.filter((next) => next === `${url.slice(0, -1)}${Number(url.at(-1)) + 1}`));
const linesIn = (text) => (text.match(/.+/g) ?? []).map((line) => JSON.parse(line));

async function starter() {
  const startRun = await shardedRuns(redis);
  const pool = createDiskPool(new URL('../../dist/processing-thread.js', import.meta.url));
  onTestFinished(() => pool.close());
  return async () => {
    const run = await startRun(SITES.map((site) => urlsOf(site)[0]));
    const [output, folder] = [scratch(), scratch()];
    const blobs = new FolderStore(output, pool);
    const dataset = await Dataset.create({ blobs, folder, isRemote: true, log() {} }, emptyManifest(run.crawl.id));
    const optionsOf = (id) => ({ id, blobs, clock: systemClock, isLaterRound: false });
    const writerOf = (id, shard) => new LogWriter(run.crawl, shard, optionsOf(id));

    /** A coordinator's life. */
    async function collect({ stores = true, trims = true, waitsForWriters = true } = {}) {
      const mirror = await Mirror.open(dataset, folder);
      const collector = await Collector.open(run.crawl, folder, { check() {} }, mirror);
      try {
        await collector.collect({ output: blobs, waitsForWriters });
        if (stores) await mirror.store(collector.bytes);
        if (stores && trims) await collector.trim(output);
      } finally {
        collector.close();
      }
    }
    async function linesOf({ parts }) {
      let text = '';
      for await (const lines of readTable(blobs, parts)) text += lines;
      return text;
    }
    return {
      ...run,
      ...{ blobs, dataset, folder, writerOf, collect, linesOf },
      flush: () => flushLogs(run.crawl, optionsOf('last')),
      async linesInOutput() {
        const copy = scratch();
        const isAhead = await fetchWithShardParts(blobs, dataset.manifest, copy);
        return linesIn(isAhead ? readFileSync(join(copy, 'pages.jsonl'), 'utf8') : await linesOf(dataset.manifest));
      },
      partFiles: () => readdirSync(join(output, 'pages')).map((file) => `pages/${file}`),
      async fetchOne(shard) {
        const turn = await run.freshTurn(SITES[shard], chain);
        await turn.call();
        await turn.call({ want: 0 });
      },
      async write(id, shard) {
        const writer = writerOf(id, shard);
        await writer.read();
        return writer.write();
      },
      async expectWhole(urls = ALL) {
        await removeLostParts(run.crawl, dataset);
        await dataset.collectGarbage();
        const stored = await linesOf(dataset.manifest);
        expect(stored).toBe(readFileSync(join(folder, 'pages.jsonl'), 'utf8'));
        expect(
          linesIn(stored)
            .map(({ url }) => url)
            .sort(),
        ).toEqual(urls);
      },
    };
  };
}

const start = async () => (await starter())();

test("the manifest names the writers' own parts, and Redis keeps nothing of the lines", async () => {
  const run = await start();
  await run.drain(chain);
  await run.flush();
  const written = run.partFiles();
  expect(written).toHaveLength(SHARDS);
  expect(await redis.call('KEYS', '*:visits')).toEqual([]);

  await run.collect();
  await run.expectWhole();
  expect(run.dataset.manifest.parts.map(({ file }) => file).sort()).toEqual(written);
  expect(run.partFiles()).toEqual(written);
  for (const { visits } of run.crawl.shards) expect(await visits.segments.list()).toEqual([]);
});

test('the output alone gives every line, before any collector has run and after one has fallen behind', async () => {
  const run = await start();
  await run.fetchOne(0);
  await run.flush();
  const urlsInOutput = async () => (await run.linesInOutput()).map(({ url }) => url);
  expect(await urlsInOutput()).toEqual([urlsOf(SITES[0])[0]]);
  await run.collect({ trims: false });
  await run.drain(chain);
  await run.flush();
  await run.dataset.collectGarbage();
  expect((await urlsInOutput()).sort()).toEqual(ALL);
});

test('a lease keeps a rival out until it ends, and the part of a writer that comes too late does not count', async () => {
  const run = await start();
  await run.drain(chain);
  const late = new LogWriter(run.crawl, 0, {
    id: 'late',
    isLaterRound: false,
    blobs: {
      async put(key, content) {
        if (key.startsWith('pages/')) {
          expect(await run.write('rival', 0)).toBe(false);
          run.clock.ms += WRITER_LEASE_MS + 1;
          expect(await run.write('rival', 0)).toBe(true);
        }
        await run.blobs.put(key, content);
      },
    },
  });
  await late.read();
  await late.write();
  await run.flush();
  expect(run.partFiles()).toHaveLength(SHARDS + 1);
  await run.collect();
  await run.expectWhole();
  expect(run.partFiles()).toHaveLength(SHARDS);
});

/** A writer of the first shard, which calls `beforeList` before each write of the shard's list. */
async function writeWithList(run, beforeList) {
  async function put(key, content) {
    if (key.startsWith('history/shards/')) await beforeList();
    await run.blobs.put(key, content);
  }
  const writer = new LogWriter(run.crawl, 0, { id: 'unlucky', isLaterRound: false, blobs: { put } });
  await writer.read();
  await writer.write();
}

test('the output has the last part of a writer that was killed before it listed that', async () => {
  const run = await start();
  await run.drain(chain);
  await expect(writeWithList(run, () => Promise.reject(new Error('killed')))).rejects.toThrow('killed');
  await run.flush();
  expect(await run.linesInOutput()).toHaveLength(ALL.length);
});

test("a slow writer's list does not stay in the place of a newer one", async () => {
  const run = await start();
  await run.fetchOne(0);
  let overtaking;
  await writeWithList(run, () => (overtaking ??= run.drain(chain).then(run.flush)));
  expect(await run.linesInOutput()).toHaveLength(ALL.length);
});

test('the parts that writers add to a later round after its end are no garbage', async () => {
  const run = await start();
  await run.dataset.commit({ rounds: [{ number: 2, revision: '', tables: {} }] });
  await run.drain(chain);
  await flushLogs(run.crawl, { id: 'late', blobs: run.blobs, clock: systemClock, isLaterRound: true });
  await run.dataset.collectGarbage();
  await run.collect();
  await run.expectWhole();
});

test('a line that is taken back leaves its part', async () => {
  const run = await start();
  await run.drain(chain);
  const [first] = await run.visits();
  await run.frontier.requeue([requeueOf(first, run.siteOf)]);
  await run.frontier.start(run.plan);
  await run.drain(chain);
  await run.flush();
  const before = await run.linesInOutput();
  expect(before.find(({ url }) => url === first.url).retried).toBe(1);
  expect(before.map(({ url }) => url).sort()).toEqual(ALL);

  await run.collect();
  await run.expectWhole();
  const lines = linesIn(await run.linesOf(run.dataset.manifest));
  expect(lines.find(({ url }) => url === first.url).retried).toBe(1);
  expect(run.partFiles().sort()).toEqual(run.dataset.manifest.parts.map(({ file }) => file).sort());
});

test('a coordinator that starts after a failover takes the lost lines out of the output, and keeps the later ones', async () => {
  const run = await start();
  await run.replicate(0);
  for (const shard of [0, 1]) {
    await run.fetchOne(shard);
    await run.flush();
    await run.collect();
  }
  await run.failOver(0);
  await run.collect();
  await run.expectWhole([urlsOf(SITES[1])[0]]);
});

test('a part whose batches a failover undid leaves the output, though the log never grows as long again', async () => {
  const run = await start();
  await run.replicate(0);
  for (let count = 0; count < PAGES; count++) await run.fetchOne(0);
  await run.flush();
  await run.failOver(0);
  await run.drain(() => page());
  await run.flush();
  await run.collect();
  await run.expectWhole(SITES.map((site) => urlsOf(site)[0]).sort());
  expect(run.partFiles().sort()).toEqual(run.dataset.manifest.parts.map(({ file }) => file).sort());
});

test('every line is stored once, in any order of writers, collectors, kills and failovers', async () => {
  const startAnew = await starter();
  const STEPS = {
    fetch: (run, shard) => run.fetchOne(shard),
    write: (run, shard) => run.write('quick', shard),
    readSlowly: (run, shard) => run.slow[shard].read(),
    writeSlowly: (run, shard) => run.slow[shard].write(),
    collect: (run) => run.collect(),
    killBeforeStoring: (run) => run.collect({ stores: false }),
    killBeforeTrimming: (run) => run.collect({ trims: false }),
    serve: (run) => run.collect({ stores: false, waitsForWriters: false }),
    replicate: (run, shard) => run.replicate(shard),
    failOver: (run, shard) => run.failOver(shard),
    moveMachine({ folder, dataset }) {
      if (dataset.manifest.cursor !== undefined) rmSync(folder, { recursive: true });
      makeFolder(folder);
    },
  };
  const step = fc.tuple(fc.constantFrom('fetch', 'fetch', 'write', ...Object.keys(STEPS)), fc.nat(1));
  const property = fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 40 }), async (steps) => {
    const run = await startAnew();
    run.slow = SITES.map((_, shard) => run.writerOf('slow', shard));
    for (const shard of SITES.keys()) await run.replicate(shard);
    for (const [name, shard] of steps) await STEPS[name](run, shard);
    await run.drain(chain);
    await run.flush();
    await run.collect();
    await run.expectWhole();
    expect(run.partFiles().sort()).toEqual(run.dataset.manifest.parts.map(({ file }) => file).sort());
  });
  const numRuns = Number(process.env.SIMULATION_RUNS ?? 8);
  await fc.assert(property, { seed: Number(process.env.SIMULATION_SEED ?? 1), numRuns, endOnFailure: true });
});
