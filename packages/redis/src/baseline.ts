import { hash } from 'node:crypto';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { type BaselineTable, hostOf, type Plan, type SiteOf, siteRule, type Url, type Visit } from '@trawl/core';
import { MAX_MEMBERS } from './connection.ts';
import type { ShardKeys, Shards } from './shard-keys.ts';
import { shardFor } from './shard-layout.ts';

/** In each shard. A slot is moved a key at a time, and a node serves nothing meanwhile. */
const BUCKETS = 16;
const LOAD_BYTES = 1024 * 1024;

const bucketKey = (shard: ShardKeys, bucket: number): string => shard.key(`baseline:${bucket}`);
/** Exists in every shard once all lines are in. */
const loadedKey = (shard: ShardKeys): string => shard.key('baseline:loaded');

/**
 * A baseline's lines, for workers that cannot read the results folder. Each is compressed, and lies in its site's shard
 * under a digest of its URL.
 */
export function redisBaseline(shards: Shards, readPlan: () => Promise<Plan>): BaselineTable {
  const [{ connection: redis }] = shards;
  let knownSiteOf: SiteOf | undefined;

  /** A crawl's scope never changes. */
  async function readSiteRule(): Promise<SiteOf> {
    knownSiteOf ??= await siteRule((await readPlan()).settings.scope);
    return knownSiteOf;
  }

  function locate(url: string, siteOf: SiteOf): { key: string; digest: Buffer } {
    const digest = hash('sha256', url, 'buffer').subarray(0, 14);
    return { key: bucketKey(shardFor(siteOf(hostOf(url as Url)), shards), digest.readUInt8() % BUCKETS), digest };
  }

  async function write(buckets: Map<string, Buffer[]>): Promise<void> {
    await redis.call((client) => Promise.all([...buckets].map(([key, fields]) => client.hset(key, ...fields))));
    buckets.clear();
  }

  async function clear(): Promise<void> {
    const keysOf = (shard: ShardKeys): string[] => [
      loadedKey(shard),
      ...Array.from({ length: BUCKETS }, (_, bucket) => bucketKey(shard, bucket)),
    ];
    await redis.call((client) => Promise.all(shards.map((shard) => client.unlink(keysOf(shard)))));
  }

  return {
    async find(url: Url): Promise<Visit | undefined> {
      const { key, digest } = locate(url, await readSiteRule());
      const packed = await redis.call((client) => client.hgetBuffer(key, digest));
      return packed === null ? undefined : JSON.parse(brotliDecompressSync(packed).toString());
    },

    async isLoaded(): Promise<boolean> {
      const marks = await redis.call((client) => Promise.all(shards.map((shard) => client.exists(loadedKey(shard)))));
      return !marks.includes(0);
    },

    async load(lines: Iterable<{ url: string; line: Uint8Array }>): Promise<void> {
      const siteOf = await readSiteRule();
      await clear();
      const buckets = new Map<string, Buffer[]>();
      let bytes = 0;
      for (const { url, line } of lines) {
        const { key, digest } = locate(url, siteOf);
        const packed = brotliCompressSync(line, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } });
        const fields = buckets.get(key) ?? [];
        buckets.set(key, fields);
        fields.push(digest, packed);
        bytes += packed.length;
        if (bytes < LOAD_BYTES && fields.length < 2 * MAX_MEMBERS) continue;
        await write(buckets);
        bytes = 0;
      }
      await write(buckets);
      await redis.call((client) => Promise.all(shards.map((shard) => client.set(loadedKey(shard), '1'))));
    },

    clear,
    close: async (): Promise<void> => {},
  };
}
