import { Cluster } from 'ioredis';
import type { Client } from './client.ts';
import { RedisAwayError, type RedisConnection } from './connection.ts';
import { Patience } from './patience.ts';

/** Hash tags whose slots lie a quarter of the range apart, so that no one master is likely to have all. */
const COPY_TAGS = ['copy:108', 'copy:109', 'copy:304', 'copy:158'];

type Commands<T> = (client: Client, key: string) => Promise<T>;

/**
 * On a Cluster, copies of a small record that every crawl needs, for while the node that has the original is down.
 * They are written as far as their nodes answer, so they may be behind. Other Redis setups have none.
 */
export class Copies {
  readonly #redis: RedisConnection;
  readonly #copies: { key: string; patience: Patience }[];
  /** By the original's key. */
  readonly #originals = new Map<string, Patience>();

  constructor(redis: RedisConnection, name: string) {
    this.#redis = redis;
    const tags = redis.client instanceof Cluster ? COPY_TAGS : [];
    this.#copies = tags.map((tag) => ({ key: `trawl:{${tag}}-${name}`, patience: new Patience() }));
  }

  /** Says whether every copy took the commands. One that refuses them, as a full node does, is no reason to fail. */
  async write(commands: Commands<unknown>): Promise<boolean> {
    const writes = await Promise.allSettled(this.#askCopies((client, key) => commands(client, key).then(() => true)));
    return writes.every((write) => write.status === 'fulfilled' && write.value === true);
  }

  /** `fromCopy` gives nothing for a copy that cannot stand in. If none can, the original is waited for. */
  read<T extends object>(key: string, fromOriginal: Commands<T>, fromCopy: Commands<T | undefined>): Promise<T> {
    const original = (): Promise<T> => this.#redis.send((client) => fromOriginal(client, key));
    if (this.#copies.length === 0) return this.#redis.retry(original);
    const patience = this.#originals.get(key) ?? new Patience();
    this.#originals.set(key, patience);
    return this.#redis.retry(async () => {
      const value =
        (await patience.ifReachable(original)) ??
        (await Promise.all(this.#askCopies(fromCopy))).find((copy) => copy !== undefined);
      if (value === undefined) throw new RedisAwayError();
      return value;
    });
  }

  #askCopies<T>(commands: Commands<T>): Promise<T | undefined>[] {
    return this.#copies.map(({ key, patience }) =>
      patience.ifReachable(() => this.#redis.send((client) => commands(client, key))),
    );
  }
}
