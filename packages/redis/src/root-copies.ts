// A worker needs every shard's roots to judge a link, so on a Cluster each shard keeps a copy of another's.
import type { ShardKeys } from './shard-keys.ts';

const ROOTS_AT_ONCE = 2000;

/** The shard that lies half way round the range of slots, which puts it on another master. */
export function keeperOf(shard: ShardKeys, shards: ShardKeys[]): ShardKeys {
  const inOrder = shards.toSorted((one, other) => one.slot - other.slot);
  return inOrder[(inOrder.indexOf(shard) + Math.floor(shards.length / 2)) % shards.length] as ShardKeys;
}

const readRoots = (shard: ShardKeys, list: string, from: number): Promise<string[]> =>
  shard.connection.send((client) => client.lrange(shard.key(list), from, from + ROOTS_AT_ONCE - 1));

/** Brings the keeper's copy, which has at least `copied` roots, up to date. It gives up if either shard is away. */
export async function copyRoots(source: ShardKeys, keeper: ShardKeys, copied: number): Promise<void> {
  let from: number | undefined = copied;
  while (from !== undefined) {
    const start: number = from;
    const roots = await source.ifReachable(() => readRoots(source, 'roots', start));
    if (roots === undefined) return;
    const isLast = roots.length < ROOTS_AT_ONCE;
    from = await keeper.ifReachable(() => keeper.evaluate<number>('copyRoots', { from: start, roots, isLast }));
    if (isLast) return;
  }
}

/** Gives nothing if the shard answers, or if there is no whole copy to be had. */
export async function rootsOfAwayShard(shards: ShardKeys[], index: number): Promise<string[] | undefined> {
  const source = shards[index] as ShardKeys;
  const keeper = keeperOf(source, shards);
  const { connection } = keeper;
  if ((await source.ifReachable(() => connection.send((client) => client.exists(source.meta)))) !== undefined) return;
  if (!(await keeper.ifReachable(() => connection.send((client) => client.hexists(keeper.meta, 'hasRootCopy')))))
    return;
  const roots: string[] = [];
  for (;;) {
    const more = await connection.retry(() => readRoots(keeper, 'root-copy', roots.length));
    roots.push(...more);
    if (more.length < ROOTS_AT_ONCE) return roots;
  }
}
