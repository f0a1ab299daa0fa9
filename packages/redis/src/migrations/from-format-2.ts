import type { RedisConnection } from '../connection.ts';
import { metaKey, type ShardKeys } from '../shard-keys.ts';
import script from './from-format-2.lua';
import type { Meta, Migration } from './migration.ts';
import { moveSiteRecords } from './site-records-from-format-2.ts';

/** Says whether more is left of that shard. */
async function convertPart(redis: RedisConnection, key: string, step: 'begin' | 'move'): Promise<boolean> {
  return (await redis.call((client) => client.eval(script, 2, key, `${key}:never`, step))) === 1;
}

async function convert(redis: RedisConnection, key: string): Promise<void> {
  while (await convertPart(redis, key, 'move'));
}

/** A failover can undo the end of one shard's conversion after the first shard has recorded that all are done. */
export async function redoLostConversions({ wasFormat2 }: Meta, others: ShardKeys[]): Promise<void> {
  if (wasFormat2 === undefined) return;
  await Promise.all(others.map((shard) => shard.ifReachable(() => convert(shard.connection, shard.meta))));
}

export const fromFormat2: Migration = {
  isDue: ({ version, format2Id }) => version === '2' || format2Id !== undefined,

  // The first shard is begun first, which keeps release 2 out, and ended last, so that it says whether all are done.
  async advance(redis: RedisConnection, firstKey: string): Promise<void> {
    await convertPart(redis, firstKey, 'begin');
    const [id, tagsText] = await redis.call((client) => client.hmget(firstKey, 'format2Id', 'tags'));
    if (!id) return;
    const tags: string[] = JSON.parse(tagsText ?? '[]');
    await Promise.all(tags.map((tag) => convert(redis, metaKey(tag))));
    const name = firstKey.slice(firstKey.indexOf('{') + 1, firstKey.indexOf('}'));
    await moveSiteRecords(redis, { name, id, tags: [name, ...tags] });
    await convert(redis, firstKey);
  },
};
