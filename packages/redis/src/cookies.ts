import { randomUUID } from 'node:crypto';
import { type CookieChange, type CookieFields, type CookieStore, parseCookieKey } from '@trawl/core';
import { removeKeys } from './remove-keys.ts';
import type { ShardKeys, Shards } from './shard-keys.ts';
import { shardFor } from './shard-layout.ts';

/** Matches the cookie keys of every crawl of this name. */
export const cookieKeyPattern = (name: string): string => `trawl:cookies:${name}:*`;

/** The shard's hash tag puts the record on the shard's node. */
const keyIn = ({ name, id, tag }: ShardKeys, record: string): string =>
  `trawl:cookies:${name}:${id}:{${tag}}:${record}`;
/** Exists while the shard may have cookies, so that a crawl without any costs no scan. */
const markerIn = ({ name, id, tag }: ShardKeys): string => `trawl:cookies:${name}:${id}.used:{${tag}}`;

export async function mayHaveCookies(shards: Shards): Promise<boolean> {
  const markers = shards.map((shard) => shard.connection.call((client) => client.exists(markerIn(shard))));
  return (await Promise.all(markers)).includes(1);
}

export async function dropCookies(shards: Shards): Promise<void> {
  const [{ connection, name, id }] = shards;
  await removeKeys(connection, `trawl:cookies:${name}:${id}:*`);
  await connection.call((client) => Promise.all(shards.map((shard) => client.del(markerIn(shard)))));
}

/** A record is a hash in its site's shard, so that workers who change different cookies never undo each other. */
export function redisCookies(shards: Shards): CookieStore {
  const [{ connection }] = shards;
  function locate(cookieKey: string): { shard: ShardKeys; key: string } {
    const { site, record } = parseCookieKey(cookieKey);
    const shard = shardFor(site, shards);
    return { shard, key: keyIn(shard, record) };
  }

  return {
    read: (cookieKey: string): Promise<CookieFields> =>
      connection.call((client) => client.hgetall(locate(cookieKey).key)),

    async claim(cookieKey: string, field: string): Promise<boolean> {
      const { key } = locate(cookieKey);
      // A call that is repeated after a lost reply must still know that it won.
      const token = randomUUID();
      await connection.call((client) => client.hsetnx(key, field, token));
      return (await connection.call((client) => client.hget(key, field))) === token;
    },

    async write(cookieKey: string, change: CookieChange, keepMs?: number): Promise<void> {
      const { shard, key } = locate(cookieKey);
      const keys = [key, markerIn(shard), shard.meta];
      await connection.retry(() => connection.evaluate('writeCookies', keys, { id: shard.id, change, keepMs }));
    },
  };
}
