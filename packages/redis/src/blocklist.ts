import { randomUUID } from 'node:crypto';
import { BLOCKLIST_CACHE_MS, type Blocklist } from '@trawl/core';
import type { Client } from './client.ts';
import { MAX_MEMBERS, type RedisConnection } from './connection.ts';
import { Copies } from './copies.ts';

const PATTERNS = 'trawl:{blocked}';
/** Changes with the set, so that a worker reads a long list only when it has changed. */
const STAMP = 'trawl:{blocked}-stamp';

interface Stamped {
  /** Empty while nothing was ever blocked. */
  stamp: string;
  patterns: ReadonlySet<string>;
  isOriginal: boolean;
}

/** Whoever reads a new stamp brings the list's copies up to date, so that a worker can start while its node is down. */
export function redisBlocklist(redis: RedisConnection): Blocklist {
  const copies = new Copies(redis, 'blocked');
  let known: Stamped | undefined;
  let copiedStamp: string | undefined;
  let reading: Promise<ReadonlySet<string>> | undefined;
  let readAt = 0;

  async function readOriginal(client: Client): Promise<Stamped> {
    const stamp = (await client.get(STAMP)) ?? '';
    if (stamp === known?.stamp) return { ...known, isOriginal: true };
    return { stamp, patterns: new Set(stamp === '' ? [] : await client.smembers(PATTERNS)), isOriginal: true };
  }

  async function readCopy(client: Client, key: string): Promise<Stamped | undefined> {
    if (known !== undefined) return { ...known, isOriginal: false };
    const { stamp, patterns } = await client.hgetall(key);
    if (stamp === undefined || patterns === undefined) return undefined;
    return { stamp, patterns: new Set(JSON.parse(patterns)), isOriginal: false };
  }

  async function updateCopies({ stamp, patterns }: Stamped): Promise<void> {
    const areAllWritten = await copies.write(async (client, key) => {
      if ((await client.hget(key, 'stamp')) === stamp) return;
      await client.hset(key, { stamp, patterns: JSON.stringify([...patterns]) });
    });
    if (areAllWritten) copiedStamp = stamp;
  }

  async function readNow(): Promise<ReadonlySet<string>> {
    const list = await copies.read(STAMP, readOriginal, readCopy);
    known = list;
    if (list.isOriginal && list.stamp !== copiedStamp) await updateCopies(list);
    return list.patterns;
  }

  async function change(command: 'sadd' | 'srem', patterns: string[]): Promise<void> {
    for (let start = 0; start < patterns.length; start += MAX_MEMBERS) {
      await redis.call((client) => client[command](PATTERNS, patterns.slice(start, start + MAX_MEMBERS)));
    }
    // The stamp goes last, so that whoever sees it also sees the set.
    await redis.call((client) => client.set(STAMP, randomUUID()));
    reading = undefined;
    await readNow();
  }

  return {
    read(): Promise<ReadonlySet<string>> {
      if (reading === undefined || performance.now() - readAt > BLOCKLIST_CACHE_MS) {
        readAt = performance.now();
        reading = readNow();
      }
      return reading;
    },
    add: (patterns) => change('sadd', patterns),
    remove: (patterns) => change('srem', patterns),
  };
}
