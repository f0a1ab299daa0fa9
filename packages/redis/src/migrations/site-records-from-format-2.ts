// Format 2 spread a crawl's cookies and baseline over all nodes. This moves each record into its site's shard.
// A record is written before it is removed, so the step can be killed, and run by two processes at once.
import { brotliDecompressSync } from 'node:zlib';
import { hostOf, parsePlan, shardOf, siteRule } from '@trawl/core';
import type { RedisConnection } from '../connection.ts';
import { mastersOf } from '../server-info.ts';

const BASELINE_BUCKETS = 16;
const LOADED = 'loaded';

/** ARGV[1] is how long the record is kept, or 0 for good. */
const PUT_COOKIES = `
  redis.call('HSET', KEYS[2], 'used', '1')
  if redis.call('EXISTS', KEYS[1]) == 1 then return end
  for i = 2, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
  if ARGV[1] ~= '0' then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end`;

interface Crawl {
  name: string;
  id: string;
  /** Of all shards. */
  tags: string[];
}

export const oldBaselineKeys = (name: string): string[] =>
  Array.from({ length: BASELINE_BUCKETS }, (_, bucket) => `trawl:baseline:{${bucket}:${name}}`);

async function moveCookieRecord(redis: RedisConnection, { name, id, tags }: Crawl, key: string): Promise<void> {
  const prefix = `trawl:cookies:${name}:${id}:`;
  const record = key.slice(prefix.length);
  const [fields, ttl] = await redis.call((client) => Promise.all([client.hgetall(key), client.pttl(key)]));
  // A jar is named OWNER:SITE[:PORT]. A redirect chain's name does not tell its site, so every shard gets it.
  const isChain = record.startsWith('chain:');
  const site = record.slice(record.indexOf(':') + 1).replace(/:\d+$/, '');
  const values = [isChain ? Math.max(ttl, 1) : 0, ...Object.entries(fields).flat()];
  for (const tag of isChain ? tags : [tags[shardOf(site, tags.length)]]) {
    const keys = [`${prefix}{${tag}}:${record}`, `trawl:cookies:${name}:${id}.used:{${tag}}`];
    await redis.call((client) => client.eval(PUT_COOKIES, 2, ...keys, ...values));
  }
  await redis.call((client) => client.unlink(key));
}

async function moveCookies(redis: RedisConnection, crawl: Crawl): Promise<void> {
  const match = `trawl:cookies:${crawl.name}:${crawl.id}:[^{]*`;
  const keys = await redis.call(async (client) => {
    const scans = mastersOf(client).map((node) => node.scanStream({ match, count: 5000 }).toArray());
    return (await Promise.all(scans)).flat(2) as string[];
  });
  for (let from = 0; from < keys.length; from += 100) {
    await Promise.all(keys.slice(from, from + 100).map((key) => moveCookieRecord(redis, crawl, key)));
  }
}

async function moveBaseline(redis: RedisConnection, { name, id, tags }: Crawl): Promise<void> {
  const oldKeys = oldBaselineKeys(name);
  const newKey = (tag: string | undefined, suffix: string | number): string =>
    `trawl:{${tag}}:${id}:baseline:${suffix}`;
  const owners = await redis.call((client) => Promise.all(oldKeys.map((key) => client.hget(key, LOADED))));
  const plan = await redis.call((client) => client.get(`trawl:{${name}}:${id}:plan`));
  // A baseline that was not loaded whole is loaded again by the next run.
  if (plan !== null && owners.every((owner) => owner === id)) {
    const siteOf = await siteRule(parsePlan(plan).settings.scope);
    for (const [bucket, key] of oldKeys.entries()) {
      let cursor = '0';
      do {
        const [next, pairs] = await redis.call((client) => client.hscanBuffer(key, cursor, 'COUNT', 1000));
        const lines: { key: string; digest: Buffer; packed: Buffer }[] = [];
        for (let at = 0; at < pairs.length; at += 2) {
          const [digest, packed] = pairs.slice(at, at + 2) as [Buffer, Buffer];
          if (digest.toString() === LOADED) continue;
          const site = siteOf(hostOf(JSON.parse(brotliDecompressSync(packed).toString()).url));
          lines.push({ key: newKey(tags[shardOf(site, tags.length)], bucket), digest, packed });
        }
        await redis.call((client) => Promise.all(lines.map((line) => client.hset(line.key, line.digest, line.packed))));
        cursor = next.toString();
      } while (cursor !== '0');
    }
    await redis.call((client) => Promise.all(tags.map((tag) => client.set(newKey(tag, LOADED), '1'))));
  }
  await redis.call((client) => Promise.all(oldKeys.map((key) => client.unlink(key))));
}

export async function moveSiteRecords(redis: RedisConnection, crawl: Crawl): Promise<void> {
  await moveCookies(redis, crawl);
  await moveBaseline(redis, crawl);
}
