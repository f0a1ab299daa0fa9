import { randomBytes } from 'node:crypto';
import { newState, type Plan, shardOf } from '@trawl/core';
import slotOf from 'cluster-key-slot';
import { Cluster } from 'ioredis';
import type { Client } from './client.ts';
import type { RedisConnection } from './connection.ts';
import { Directory } from './directory.ts';
import { redoLostConversions } from './migrations/from-format-2.ts';
import { migrate } from './migrations/index.ts';
import { readPlan } from './runs.ts';
import { ShardKeys, type Shards } from './shard-keys.ts';

const SLOTS = 16_384;
/** More than one, so that a node that is added later can take some over. */
const SHARDS_PER_MASTER = 4;
const MAX_DEFAULT_SHARDS = 256;

export const shardFor = (site: string, shards: Shards): ShardKeys => shards[shardOf(site, shards.length)] as ShardKeys;

/** What to delete after the first shard's meta key, in this order. No name holds a colon or a wildcard. */
export const keyPatternsOf = (name: string): string[] => [`trawl:{${name}:*}:meta`, `trawl:{${name}[:}]*`];

/** The master of each slot. */
const mastersBySlot = (client: Client): string[] =>
  Array.from({ length: SLOTS }, (_, slot) => (client instanceof Cluster && client.slots[slot]?.[0]) || '');

/**
 * Hash tags for all shards but the first. With the slots listed master by master, the shards lie at equal steps from
 * the first one, so each master gets its share of them, and so does any range of slots that is moved later.
 */
export function chooseTags(name: string, id: string, count: number, masters: string[]): string[] {
  if (count === 1) return [];
  const slots = [...masters.keys()].sort((a, b) => (masters[a] as string).localeCompare(masters[b] as string) || a - b);
  const first = slots.indexOf(slotOf(name));
  const wanted = new Set<number | undefined>();
  for (let shard = 1; shard < count; shard++) wanted.add(slots[(first + Math.floor((shard * SLOTS) / count)) % SLOTS]);
  const tags: string[] = [];
  for (let serial = 0; wanted.size > 0; serial++) {
    const tag = `${name}:${id}:${serial.toString(36)}`;
    if (wanted.delete(slotOf(tag))) tags.push(tag);
  }
  return tags;
}

/** Does nothing if the name is taken. `openShards` makes the others. */
export async function createFirstShard(redis: RedisConnection, name: string, plan: Plan): Promise<void> {
  const id = randomBytes(6).toString('hex');
  const masters = mastersBySlot(redis.client);
  const byDefault = redis.client instanceof Cluster ? SHARDS_PER_MASTER * new Set(masters).size : 1;
  const count = plan.settings.shards ?? Math.min(byDefault, MAX_DEFAULT_SHARDS);
  const tags = count > 1 ? JSON.stringify(chooseTags(name, id, count, masters)) : undefined;
  const first = new ShardKeys(redis, { name, id, tag: name });
  await first.run('create', { tags, state: newState(plan, 0, count) }, [JSON.stringify(plan)]);
}

export async function openShards(
  redis: RedisConnection,
  name: string,
  directory = new Directory(redis),
): Promise<Shards | undefined> {
  const meta = await migrate(redis, name, directory);
  const { uid: id, tags, state } = meta;
  if (!id) return undefined;
  const first = new ShardKeys(redis, { name, id, tag: name });
  const others = (JSON.parse(tags ?? '[]') as string[]).map((tag) => new ShardKeys(redis, { name, id, tag }));
  await redoLostConversions(meta, others);

  // Whoever made the first shard may have been killed before the others.
  if (others.length > 0 && state !== undefined && !JSON.parse(state).sealed) {
    const { plan } = await readPlan(first);
    const named = { state: newState(JSON.parse(plan), 0, 1 + others.length) };
    await Promise.all(others.map((shard) => shard.run('create', named, [plan])));
  }
  const shards: Shards = [first, ...others];
  // A run that an earlier release began has made no copy, and may go on without a new start.
  if (meta.wasFormat2 !== undefined && state !== undefined && JSON.parse(state).endedAt === 0)
    await directory.copy(shards);
  return shards;
}
