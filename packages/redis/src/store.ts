import { randomBytes } from 'node:crypto';
import {
  CrawlGoneError,
  checkStateVersion,
  newState,
  type Plan,
  type Progress,
  STATE_VERSION,
  type Store,
  type StoredCrawl,
  TrawlError,
  type Turns,
} from '@trawl/core';
import { Cluster, type Redis } from 'ioredis';
import { parseAddress } from './address.ts';
import { redisBaseline, removeBaseline } from './baseline.ts';
import { redisBlocklist } from './blocklist.ts';
import { type Client, connect } from './client.ts';
import { Connection, type RedisOptions } from './connection.ts';
import { cookieKeyPattern, redisCookies } from './cookies.ts';
import { CrawlKeys, crawlPrefix, metaKey, REGISTRY } from './crawl-keys.ts';
import { RedisFrontier } from './frontier.ts';
import { redisPacer } from './pacer.ts';
import { QueueConnections } from './queue-connections.ts';
import { redisVisitLog } from './visit-log.ts';

const mastersOf = (client: Client): Redis[] => (client instanceof Cluster ? client.nodes('master') : [client]);

/** Empty for a user that may not ask. */
const infoOf = (client: Client): Promise<string> => client.info().catch(() => '');
const field = (info: string, name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];

async function connectToAny(url: string, options: RedisOptions): Promise<Connection> {
  let address = parseAddress(url);
  let client = await connect(address);
  const info = await infoOf(client);
  const version = field(info, 'redis_version');
  if (version !== undefined && Number.parseFloat(version) < 6.2) {
    client.disconnect();
    throw new TrawlError(`Redis at ${address.shown} is version ${version}. Upgrade it to 6.2 or later.`);
  }
  if (address.topology === 'single' && field(info, 'cluster_enabled') === '1') {
    client.disconnect();
    address = { ...address, topology: 'cluster' };
    client = await connect(address);
  }
  return new Connection(client, address, options);
}

async function warningsOf(node: Redis): Promise<string[]> {
  const info = await infoOf(node);
  const warnings: string[] = [];
  const policy = field(info, 'maxmemory_policy') ?? 'noeviction';
  if (policy !== 'noeviction') {
    warnings.push(`Redis may evict keys (maxmemory-policy is ${policy}), which would lose URLs. Set it to noeviction.`);
  }
  if (field(info, 'aof_enabled') === '0') {
    const [, save] = (await node.config('GET', 'save').catch(() => [])) as string[];
    const kept =
      save === ''
        ? 'nothing on disk, so a restart loses the crawl'
        : 'only snapshots on disk, so a crash repeats recent work';
    warnings.push(`Redis keeps ${kept}. Set appendonly to yes.`);
  }
  return warnings;
}

export async function openRedisStore(url: string, options: RedisOptions): Promise<Store> {
  const redis = await connectToAny(url, options);
  const pacer = redisPacer(redis);
  const queueConnections = new QueueConnections(redis.address);
  const blocklist = redisBlocklist(redis);

  async function open(name: string): Promise<StoredCrawl | undefined> {
    const [version, id] = await redis.call((client) => client.hmget(metaKey(name), 'version', 'id'));
    checkStateVersion(name, Number(version));
    if (!id) return undefined;
    const keys = new CrawlKeys(redis, name, id);
    let turns: Promise<Turns & { close(): Promise<void> }> | undefined;
    return {
      name,
      id,
      pacer,
      blocklist,
      cookies: redisCookies(redis, name, id),
      baseline: redisBaseline(redis, name, id),
      frontier: new RedisFrontier(keys),
      visits: redisVisitLog(keys),
      turns(): Promise<Turns> {
        turns ??= import('./turns.ts').then(({ bullTurns }) => bullTurns(keys, queueConnections));
        return turns;
      },
      // Workers on other machines may be alive, so their leases are left to expire.
      takeOver: (): Promise<void> => Promise.resolve(),
      close: async (): Promise<void> => (await turns)?.close(),
    };
  }

  async function removeKeys(name: string): Promise<void> {
    for (const node of mastersOf(redis.client)) {
      for await (const keys of node.scanStream({ match: `${crawlPrefix(name)}*`, count: 5000 })) {
        if (keys.length > 0) await redis.client.unlink(keys as string[]);
      }
      for await (const keys of node.scanStream({ match: cookieKeyPattern(name), count: 5000 })) {
        await Promise.all((keys as string[]).map((key) => redis.client.unlink(key)));
      }
    }
  }

  return {
    shared: true,
    isReachable: (): boolean => redis.client.status === 'ready',
    blocklist,
    open,
    list: async (): Promise<Map<string, string>> =>
      new Map(Object.entries(await redis.call((client) => client.hgetall(REGISTRY)))),

    async create(name: string, plan: Plan): Promise<StoredCrawl> {
      // Listed first, so that no crawl can exist that `list` does not show.
      await redis.call((client) => client.hset(REGISTRY, name, ''));
      const named = { id: randomBytes(6).toString('hex'), version: STATE_VERSION, state: newState(plan, 0) };
      await redis.retry(() => redis.evaluate('create', metaKey(name), named, [JSON.stringify(plan)]));
      const crawl = await open(name);
      if (crawl === undefined) throw new CrawlGoneError(name);
      return crawl;
    },

    async remove(name: string): Promise<void> {
      // The meta key goes first: without it no script writes to the rest.
      await redis.call((client) => client.del(metaKey(name)));
      await redis.call(() => removeKeys(name));
      await removeBaseline(redis, name);
      await redis.call((client) => client.hdel(REGISTRY, name));
    },

    async memory(): Promise<Progress['memory']> {
      const infos = await Promise.all(mastersOf(redis.client).map(infoOf));
      const total = (name: string): number => infos.reduce((sum, info) => sum + Number(field(info, name) ?? 0), 0);
      return infos.includes('') ? undefined : { usedBytes: total('used_memory'), limitBytes: total('maxmemory') };
    },

    warnings: async (): Promise<string[]> => [
      ...new Set((await Promise.all(mastersOf(redis.client).map(warningsOf))).flat()),
    ],
    async close(): Promise<void> {
      redis.close();
      // ioredis destroys each socket, BullMQ's too, from a timer of `disconnectTimeout`; this one fires after those.
      await new Promise((closed) => setTimeout(closed, 2));
    },
  };
}
