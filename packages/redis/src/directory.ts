import { STATE_VERSION } from '@trawl/core';
import type { RedisConnection } from './connection.ts';
import { Copies } from './copies.ts';
import type { Meta } from './migrations/migration.ts';
import type { Shards } from './shard-keys.ts';
import { metaKey, REGISTRY } from './shard-keys.ts';

/** Which crawls there are, and where their shards lie. On a Cluster it answers while any one node is down. */
export class Directory {
  readonly #redis: RedisConnection;
  /** By name: the fields of the first shard's meta key that never change. */
  readonly #copies: Copies;

  constructor(redis: RedisConnection) {
    this.#redis = redis;
    this.#copies = new Copies(redis, 'crawls');
  }

  /** Each crawl's name, with a stamp that changes when a run starts. A copy has no stamps. */
  async list(): Promise<Map<string, string>> {
    const entries = await this.#copies.read<[string, string][]>(
      REGISTRY,
      async (client, key) => Object.entries(await client.hgetall(key)),
      async (client, key) => {
        const names = await client.hkeys(key);
        return names.length > 0 ? names.map((name) => [name, '']) : undefined;
      },
    );
    return new Map(entries);
  }

  /** The first shard's meta key, which is empty if there is no such crawl. A copy lacks `state`. */
  metaOf(name: string): Promise<Meta> {
    return this.#copies.read<Meta>(
      metaKey(name),
      (client, key) => client.hgetall(key),
      async (client, key) => JSON.parse((await client.hget(key, name)) ?? 'null') ?? undefined,
    );
  }

  async register(name: string, stamp: string): Promise<void> {
    await this.#redis.call((client) => client.hset(REGISTRY, name, stamp));
  }

  async copy([{ name, id }, ...others]: Shards): Promise<void> {
    const meta = { version: String(STATE_VERSION), uid: id, tags: JSON.stringify(others.map(({ tag }) => tag)) };
    await this.#copies.write((client, key) => client.hset(key, name, JSON.stringify(meta)));
  }

  async unregister(name: string): Promise<void> {
    await this.#copies.write((client, key) => client.hdel(key, name));
    await this.#redis.call((client) => client.hdel(REGISTRY, name));
  }
}
