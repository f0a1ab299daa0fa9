import {
  addCounts,
  type Counts,
  FEW_TURNS,
  HOSTS_VIEWED,
  type HostsView,
  leaseOf,
  type Member,
  type Reading,
  type Snapshot,
  type StoredState,
  snapshotOf,
} from '@trawl/core';
import { RedisAwayError } from './connection.ts';
import type { ShardKeys } from './shard-keys.ts';

type SnapshotReply = [
  state: string,
  now: number,
  counts: string[],
  members: [role: Member['role'], id: string, fault: string | null, load: string | null][],
  parkedHosts: number,
  throttledHosts: number,
  turns: number,
  heldUp: [site: string, lease: string, pages: number, waiting: number] | [],
];

/** A partial reading leaves out the shards that do not answer, unless none does. */
export async function askEach<T>(
  shards: ShardKeys[],
  ask: (shard: ShardKeys, index: number) => Promise<T>,
  reading?: Reading,
): Promise<T[]> {
  if (!reading?.partial || shards.length === 1) return Promise.all(shards.map(ask));
  return (shards[0] as ShardKeys).connection.retry(async () => {
    const replies: (T | undefined)[] = await Promise.all(
      shards.map((shard, index) => shard.ifReachable(() => ask(shard, index))),
    );
    const answered = replies.filter((reply) => reply !== undefined);
    if (answered.length === 0) throw new RedisAwayError();
    return answered;
  });
}

/** Each shard is read at one moment, though not all at the same. */
export async function readSnapshot(shards: ShardKeys[], reading?: Reading): Promise<Snapshot> {
  const replies = await askEach(shards, (shard) => shard.run<SnapshotReply>('snapshot'), reading);
  const states: StoredState[] = [];
  const counts: Counts = {};
  const members = new Map<string, Member>();
  const total = { parkedHosts: 0, throttledHosts: 0, turns: 0 };
  let heldUp: Snapshot['heldUp'];
  for (const [state, , pairs, alive, parkedHosts, throttledHosts, turns, held] of replies) {
    states.push(JSON.parse(state));
    for (let at = 0; at < pairs.length; at += 2) addCounts(counts, { [pairs[at] as string]: Number(pairs[at + 1]) });
    for (const [role, id, fault, load] of alive) {
      const member = members.get(`${role} ${id}`) ?? { id, role };
      if (fault !== null) member.fault = fault;
      if (load !== null) member.load = JSON.parse(load);
      members.set(`${role} ${id}`, member);
    }
    total.parkedHosts += parkedHosts;
    total.throttledHosts += throttledHosts;
    total.turns += turns;
    if (held.length === 4)
      heldUp ??= { site: held[0], url: leaseOf(held[1], '').url, pages: held[2], waiting: held[3] };
  }
  return snapshotOf(states, {
    ...(replies.length < shards.length && { awayShards: shards.length - replies.length }),
    counts,
    members: [...members.values()],
    parkedHosts: total.parkedHosts,
    throttledHosts: total.throttledHosts,
    heldUp: total.turns <= FEW_TURNS ? heldUp : undefined,
    now: (replies[0] as SnapshotReply)[1],
  });
}

export async function readHosts(shards: ShardKeys[], reading?: Reading): Promise<HostsView> {
  type Reply = [turns: [host: string, leased: number, settled: number][], throttled: string[], parked: string[]];
  const most = Math.ceil(HOSTS_VIEWED / shards.length);
  const replies = await askEach(shards, (shard) => shard.run<Reply>('hosts', { most }), reading);
  return {
    turns: replies.flatMap(([turns]) => turns.map(([host, leased, settled]) => ({ host, leased, settled }))),
    throttled: replies.flatMap(([, throttled]) => throttled),
    parked: replies.flatMap(([, , parked]) => parked),
  };
}
