// Each format-N/ holds one crawl, cut short with a retry and a lease under way, as each store kept it. Never write one
// again: a change that cannot read it needs a new STATE_VERSION, and a new folder from WRITE_FORMAT=1.
import { hash } from 'node:crypto';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { brotliCompressSync } from 'node:zlib';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { addSeeds, SeedList } from '../../packages/coordinator/src/index.ts';
import { cookieKey, requeueOf, STATE_VERSION, storedSettings } from '../../packages/core/src/index.ts';
import { Collector, FolderLock } from '../../packages/dataset/src/index.ts';
import { Database } from '../../packages/embedded/src/database.ts';
import { fromFormat1 } from '../../packages/redis/src/migrations/from-format-1.ts';
import { fromFormat2 } from '../../packages/redis/src/migrations/from-format-2.ts';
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
    load: (folder, rows, clock) =>
      withDatabase(
        folder,
        (db) => {
          for (const [key, value] of rows) {
            if (typeof key === 'string') db.put(key, value);
            else db.visits.putSync(key, Buffer.from(value, 'latin1'));
          }
        },
        clock,
      ),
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

async function withDatabase(folder, step, clock) {
  mkdirSync(folder, { recursive: true });
  const db = await Database.open(folder, clock);
  return db.write(() => step(db)).finally(() => db.close());
}

async function collect({ crawl, plan }, folder) {
  const lock = await FolderLock.take(folder);
  const collector = await Collector.open(crawl, folder, lock);
  await collector.collect({ trim: plan.settings.trimResults });
  collector.close();
  lock.release();
}

/** From format 2 on, a seed has been added and a URL queued again. The sharded crawl also has a link in an outbox. */
const shardedWeb = (lease) =>
  lease.url === at('a')[0] ? page('http://b.test/') : lease.url.includes('//b.') ? page() : web(lease);
const FIXTURES = {
  embedded: { kind: 'embedded', given: {}, web },
  redis: { kind: 'redis', given: {}, web },
  shards: { kind: 'redis', given: { shards: 3, scope: 'all' }, web: shardedWeb },
};

test.runIf(process.env.WRITE_FORMAT).each(Object.keys(FIXTURES))('writes the %s fixture', async (name) => {
  const { kind, given, web } = FIXTURES[name];
  const opened = await openStore(kind, redis);
  await redis.call('FLUSHALL');
  const run = await startCrawl(opened, at(''), { trimResults: true, ...given }, 'old');
  const turn = run.turn('a.test', web);
  for (const want of [1, 2, 1]) await turn.call({ want, wantsRobots: true });
  await run.robots.put({
    origin: 'http://a.test',
    record: { kind: 'rules', rules: { rules: [], sitemaps: [] } },
    freshMs: 1e6,
  });
  await collect(run, join(opened.dir, 'old'));
  for (const file of ['pages.jsonl', '.cursor'])
    cpSync(join(opened.dir, 'old', file), fixture(STATE_VERSION, name, file));
  const seeds = new SeedList();
  seeds.add({ url: at('added')[0] });
  await addSeeds(run.frontier, seeds, run.plan);
  await run.frontier.requeue([requeueOf(linesOf(join(opened.dir, 'old', 'pages.jsonl'))[1], run.siteOf)]);
  await run.crawl.close();
  const rows = await FORMS[kind].dump(join(opened.dir, '.trawl', 'old'));
  writeFileSync(fixture(STATE_VERSION, `${name}.jsonl`), rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
});

async function loadRows(kind, rows) {
  const opened = await openStore(kind, redis);
  await redis.call('FLUSHALL');
  await FORMS[kind].load(join(opened.dir, '.trawl', 'old'), rows, opened.clock);
  return opened;
}

async function load(version, name) {
  const opened = await loadRows(FIXTURES[name].kind, linesOf(fixture(version, `${name}.jsonl`)));
  const folder = join(opened.dir, 'old');
  cpSync(fixture(version, name), folder, { recursive: true });
  const run = await playOn(await opened.store.open('old'), opened.clock);
  onTestFinished(() => run.crawl.close());
  return { run, folder, clock: opened.clock };
}

test.each([
  ['embedded', 1, [], 21],
  ['redis', 1, [], 21],
  ['embedded', 2, at('added 0 1'), 31],
  ['redis', 2, at('added 0 1'), 31],
  ['shards', 2, [...at('added 0 1'), 'http://b.test/ 2 1'], 22],
  ['embedded', 3, at('added 0 1'), 31],
  ['redis', 3, at('added 0 1'), 31],
  ['shards', 3, [...at('added 0 1'), 'http://b.test/ 2 1'], 22],
])('the %s crawl that was kept in format %i can be finished', async (name, version, more, duplicates) => {
  const { web } = FIXTURES[name];
  const { run, folder } = await load(version, name);
  await run.resume();
  await run.drain(web);
  await collect(run, folder);
  const visits = linesOf(join(folder, 'pages.jsonl')).map(({ url, depth, attempts }) => `${url} ${depth} ${attempts}`);
  expect(visits.sort()).toEqual([...at(' 0 1', 'a 1 1', 'b 1 2', 'c 1 1', 'd 1 1'), ...more].sort());
  expect(await run.report()).toMatchObject({ state: 'finished', ok: visits.length, duplicates, remaining: 0 });
});

test.each(['embedded', 'redis'])(
  'two processes that open a format 1 crawl in the %s store migrate it',
  async (kind) => {
    const opened = await loadRows(kind, linesOf(fixture(1, `${kind}.jsonl`)));
    const [crawl, other] = await Promise.all([opened.store.open('old'), opened.store.open('old')]);
    await other.close();
    const run = await playOn(crawl, opened.clock);
    onTestFinished(() => crawl.close());
    expect(await run.report()).toMatchObject({ fetched: 2, remaining: 3 });
    expect((await run.frontier.hosts()).turns).toEqual([{ host: 'a.test', leased: 1, settled: 2 }]);
    await run.drain(web);
    expect(await run.report()).toMatchObject({ state: 'finished', ok: 5 });
    const version =
      kind === 'redis'
        ? Number(await redis.call('HGET', 'trawl:{old}:meta', 'version'))
        : await withDatabase(join(opened.dir, '.trawl', 'old'), (db) => db.json('meta').version);
    expect(version).toBe(STATE_VERSION);
  },
);

test('a migration in Redis that was cut short is finished, and keeps the records that are newer', async () => {
  const opened = await loadRows('redis', linesOf(fixture(1, 'redis.jsonl')));
  const key = (suffix) => `trawl:{old}:eb42c317fa7a:${suffix}`;
  const hosts = Array.from({ length: 2000 }, (_, index) => [`h${index}.test`, '{"held":0,"turns":0,"settled":1}']);
  await redis.call('HSET', key('host-records'), ...hosts.flat());
  await fromFormat1.advance({ call: (commands) => commands(client()) }, 'trawl:{old}:meta');
  const [unconverted] = (await redis.call('HKEYS', key('host-records'))).filter((host) => host !== 'a.test');
  await redis.call('HSET', key('records'), unconverted, 'newer');

  const run = await playOn(await opened.store.open('old'), opened.clock);
  onTestFinished(() => run.crawl.close());
  expect(await redis.call('EXISTS', key('host-records'), key('site-records'))).toBe(0);
  expect(await redis.call('HLEN', key('records'))).toBe(2001);
  expect(await redis.call('HGET', key('records'), unconverted)).toBe('newer');
  await run.drain(web);
  expect(await run.report()).toMatchObject({ state: 'finished', ok: 5 });
});

test.each([1, 2, 4, 6, 8])(
  'a migration of three shards from format 2, killed at call %i, forgets no URL',
  async (calls) => {
    const rows = linesOf(fixture(2, 'shards.jsonl'));
    const opened = await loadRows('redis', rows);
    const [, seenKey] = rows.find(([, key, ...hashes]) => key.endsWith(':seen') && hashes.length > 1);
    // The last case has more than the first buckets hold.
    const paths = Array.from({ length: calls === 8 ? 60_000 : 4500 }, (_, index) => `old/${index}`);
    const hashes = paths.map((path) => hash('sha256', `a.test p/${path}`, 'buffer').subarray(0, 14));
    await client().sadd(seenKey, hashes);
    const connection = client();
    let callsLeft = calls;
    const dying = {
      call: async (commands) => (callsLeft-- > 0 ? commands(connection) : Promise.reject(new Error('killed'))),
    };
    await expect(fromFormat2.advance(dying, 'trawl:{old}:meta')).rejects.toThrow('killed');
    // Without these, the scripts of neither format touch the shard.
    expect(await redis.call('HMGET', 'trawl:{old}:meta', 'crawl', 'uid')).toEqual([null, null]);

    const [crawl, other] = await Promise.all([opened.store.open('old'), opened.store.open('old')]);
    await other.close();
    onTestFinished(() => crawl.close());
    expect(await redis.call('KEYS', '*:seen')).toEqual([]);
    const run = await playOn(crawl, opened.clock);
    const seeds = new SeedList();
    for (const url of at('new', ...paths.slice(-4500))) seeds.add({ url });
    await addSeeds(run.frontier, seeds, run.plan);
    await run.drain(shardedWeb);
    expect(await run.report()).toMatchObject({ state: 'finished', ok: 8, remaining: 0 });
  },
);

test("format 2's cookies and baseline move into their sites' shards", async () => {
  const rows = linesOf(fixture(2, 'shards.jsonl'));
  const opened = await loadRows('redis', rows);
  const id = await redis.call('HGET', 'trawl:{old}:meta', 'crawl');
  const sites = ['a.test', 'b.test', 'c.test', 'd.test', '[::1]'];
  const lineOf = (site) => ({ url: `http://${site}/`, title: site });
  for (let bucket = 0; bucket < 16; bucket++) await redis.call('HSET', `trawl:baseline:{${bucket}:old}`, 'loaded', id);
  for (const site of sites) {
    const digest = hash('sha256', lineOf(site).url, 'buffer').subarray(0, 14);
    const packed = brotliCompressSync(JSON.stringify(lineOf(site)));
    await redis.call('HSET', `trawl:baseline:{${digest[0] % 16}:old}`, digest, packed);
    await redis.call('HSET', `trawl:cookies:old:${id}:jar:${site}:8080`, 'sid', site);
  }
  await redis.call('HSET', `trawl:cookies:old:${id}:chain:mark`, 'cookies', 'hop');
  await redis.call('PEXPIRE', `trawl:cookies:old:${id}:chain:mark`, 60_000);

  const [crawl, other] = await Promise.all([opened.store.open('old'), opened.store.open('old')]);
  await other.close();
  onTestFinished(() => crawl.close());
  expect(await crawl.baseline.isLoaded()).toBe(true);
  for (const site of sites) {
    expect(await crawl.baseline.find(lineOf(site).url)).toEqual(lineOf(site));
    expect(await crawl.cookies.read(cookieKey(site, `jar:${site}:8080`))).toEqual({ sid: site });
    expect(await crawl.cookies.read(cookieKey(site, 'chain:mark'))).toEqual({ cookies: 'hop' });
  }
  expect(await redis.call('KEYS', 'trawl:baseline:*')).toEqual([]);
  await (await playOn(crawl, opened.clock)).drain(shardedWeb);
  await crawl.frontier.control();
  expect(await redis.call('KEYS', 'trawl:cookies:*')).toEqual([]);
});

test('shards that a failover took back to format 2 are converted again', async () => {
  const rows = linesOf(fixture(2, 'shards.jsonl'));
  const opened = await loadRows('redis', rows);
  await (await opened.store.open('old')).close();
  await redis.call('DEL', ...(await redis.call('KEYS', 'trawl:{old:*')));
  const otherShards = rows.filter(([, key]) => key.startsWith('trawl:{old:'));
  await FORMS.redis.load('', otherShards);

  const run = await playOn(await opened.store.open('old'), opened.clock);
  onTestFinished(() => run.crawl.close());
  await run.drain(shardedWeb);
  expect(await run.report()).toMatchObject({ state: 'finished', ok: 7, remaining: 0 });
});

test.each(['embedded', 'redis'])(
  'a plan in the %s store gets the default of each setting that it lacks',
  async (kind) => {
    const rows = linesOf(fixture(1, `${kind}.jsonl`));
    const planRow = rows.find((row) => /(^|:)plan$/.test(row.at(-2)));
    const stored = JSON.parse(planRow.pop());
    // As if these had been added since.
    delete stored.settings.retries;
    delete stored.settings.dropParam;
    planRow.push(JSON.stringify(stored));
    const opened = await loadRows(kind, rows);

    const crawl = await opened.store.open('old');
    onTestFinished(() => crawl.close());
    const expected = storedSettings({ trimResults: true, userAgent: stored.settings.userAgent });
    expect((await crawl.frontier.plan()).settings).toEqual(expected);
    expect((await crawl.frontier.revise((plan) => plan)).settings).toEqual(expected);
  },
);
