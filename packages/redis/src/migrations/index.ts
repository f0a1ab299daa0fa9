import { checkStateVersion } from '@trawl/core';
import type { RedisConnection } from '../connection.ts';
import type { Directory } from '../directory.ts';
import { metaKey } from '../shard-keys.ts';
import { fromFormat1 } from './from-format-1.ts';
import { fromFormat2 } from './from-format-2.ts';
import type { Meta, Migration } from './migration.ts';
import { oldBaselineKeys } from './site-records-from-format-2.ts';

/** The oldest first. */
const MIGRATIONS: Migration[] = [fromFormat1, fromFormat2];

/** Brings a crawl up to the current format, and gives its meta key's fields. They are empty if there is no such crawl. */
export async function migrate(redis: RedisConnection, name: string, directory: Directory): Promise<Meta> {
  for (;;) {
    const meta = await directory.metaOf(name);
    checkStateVersion(name, Number(meta.version ?? 0));
    const due = MIGRATIONS.find((migration) => migration.isDue(meta));
    if (due === undefined) return meta;
    await due.advance(redis, metaKey(name));
  }
}

/** Removes what a crawl that was never migrated keeps outside its shards. */
export async function removeUnmigrated(redis: RedisConnection, name: string): Promise<void> {
  await redis.call((client) => Promise.all(oldBaselineKeys(name).map((key) => client.unlink(key))));
}
