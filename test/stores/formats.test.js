// format-1/ holds one crawl, cut short with a retry and a lease under way, as each store kept it. Never write it
// again: a change that cannot read it needs a new STATE_VERSION, and a new folder from WRITE_FORMAT=1.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { STATE_VERSION, storedSettings } from '../../packages/core/src/index.ts';
import { Database } from '../../packages/embedded/src/database.ts';
import { FolderLock, Reporter } from '../../packages/reporter/src/index.ts';
import { sharedRedis } from '../support/redis.js';
import { openStore, page, playOn, startCrawl, status } from './rig.js';

const redis = sharedRedis();
const fixture = (version, ...path) => join(fileURLToPath(new URL(`format-${version}`, import.meta.url)), ...path);
const at = (...paths) => paths.map((path) => `http://a.test/${path}`);
const web = ({ url, note }) =>
  url.endsWith('/b') && !note.attempts ? status(500) : page(...at('', 'a', 'b', 'c', 'd'));

const READ = {
  string: ['GET'],
  hash: ['HGETALL'],
  list: ['LRANGE', 0, -1],
  set: ['SMEMBERS'],
  zset: ['ZRANGE', 0, -1, 'WITHSCORES'],
};
const WRITE = { string: 'SET', hash: 'HSET', list: 'RPUSH', set: 'SADD', zset: 'ZADD' };

/** As plain rows, since RDB and LMDB files differ between versions and machines. Bytes are spelled in Latin-1. */
const FORMS = {
  redis: {
    async dump() {
      const rows = [];
      for (const key of (await redis.call('KEYS', '*')).sort()) {
        const type = await redis.call('TYPE', key);
        const [command, ...rest] = READ[type];
        const values = [await client().callBuffer(command, key, ...rest)].flat().map((one) => one.toString('latin1'));
        rows.push([WRITE[type], key, ...(type === 'zset' ? values.reverse() : values)]);
      }
      return rows;
    },
    async load(_, rows) {
      for (const [command, ...words] of rows)
        await redis.call(command, ...words.map((word) => Buffer.from(word, 'latin1')));
    },
  },
  embedded: {
    dump: (folder) =>
      withDatabase(folder, (db) => [
        ...db.rows('').map(({ key, value }) => [key, value]),
        ...db.visits.getRange().map(({ key, value }) => [key, value.toString('latin1')]),
      ]),
    load: (folder, rows) =>
      withDatabase(folder, (db) => {
        for (const [key, value] of rows) {
          if (typeof key === 'string') db.put(key, value);
          else db.visits.putSync(key, Buffer.from(value, 'latin1'));
        }
      }),
  },
};

const linesOf = (path) =>
  readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

function client() {
  const made = new Redis(redis.url, { protocol: 2 });
  onTestFinished(() => made.disconnect());
  return made;
}

async function withDatabase(folder, step) {
  mkdirSync(folder, { recursive: true });
  const db = await Database.open(folder);
  return db.write(() => step(db)).finally(() => db.close());
}

async function collect({ crawl, plan }, folder, clock) {
  const lock = await FolderLock.take(folder);
  const reporter = await Reporter.open(crawl, plan, folder, lock, { id: 'reporter', clock, log() {} });
  await reporter.collect();
  reporter.close();
  lock.release();
}

test.runIf(process.env.WRITE_FORMAT).each(['embedded', 'redis'])('writes the %s fixture', async (kind) => {
  const opened = await openStore(kind, redis);
  const run = await startCrawl(opened, at(''), { trimResults: true }, 'old');
  const turn = run.turn('a.test', web);
  for (const want of [1, 2, 1]) await turn.call({ want });
  await collect(run, join(opened.dir, 'old'), opened.clock);
  cpSync(join(opened.dir, 'old'), fixture(STATE_VERSION, kind), { recursive: true });
  await run.crawl.close();
  const rows = await FORMS[kind].dump(join(opened.dir, '.trawl', 'old'));
  writeFileSync(fixture(STATE_VERSION, `${kind}.jsonl`), rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
});

test.each(['embedded', 'redis'])('a crawl that the %s store kept in format 1 can be finished', async (kind) => {
  const opened = await openStore(kind, redis);
  const folder = join(opened.dir, 'old');
  await redis.call('FLUSHALL');
  await FORMS[kind].load(join(opened.dir, '.trawl', 'old'), linesOf(fixture(1, `${kind}.jsonl`)));
  cpSync(fixture(1, kind), folder, { recursive: true });

  const run = await playOn(await opened.store.open('old'), opened.clock);
  onTestFinished(() => run.crawl.close());
  await run.resume();
  await run.drain(web);
  await collect(run, folder, opened.clock);
  const visits = linesOf(join(folder, 'pages.jsonl')).map(({ url, depth, attempts }) => `${url} ${depth} ${attempts}`);
  expect(visits.sort()).toEqual(at(' 0 1', 'a 1 1', 'b 1 2', 'c 1 1', 'd 1 1'));
  expect(await run.report()).toMatchObject({ state: 'finished', ok: 5, duplicates: 21, remaining: 0 });
});

test.each(['embedded', 'redis'])(
  'a plan in the %s store gets the default of each setting that it lacks',
  async (kind) => {
    const opened = await openStore(kind, redis);
    const rows = linesOf(fixture(1, `${kind}.jsonl`));
    const planRow = rows.find((row) => /(^|:)plan$/.test(row.at(-2)));
    const stored = JSON.parse(planRow.pop());
    // As if these had been added since.
    delete stored.settings.retries;
    delete stored.settings.dropParam;
    planRow.push(JSON.stringify(stored));
    await redis.call('FLUSHALL');
    await FORMS[kind].load(join(opened.dir, '.trawl', 'old'), rows);

    const crawl = await opened.store.open('old');
    onTestFinished(() => crawl.close());
    const expected = storedSettings({ trimResults: true });
    expect((await crawl.frontier.plan()).settings).toEqual(expected);
    expect((await crawl.frontier.revise((plan) => plan)).settings).toEqual(expected);
  },
);
