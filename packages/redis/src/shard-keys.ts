import { CrawlGoneError } from '@trawl/core';
import slotOf from 'cluster-key-slot';
import { GoneReplyError, type RedisConnection, type Replies, type ScriptArgument } from './connection.ts';
import { Patience } from './patience.ts';
import type { ScriptName } from './scripts.ts';

/** Each crawl's name, with a stamp that changes when a run starts. */
export const REGISTRY = 'trawl:crawls';

/** All keys of a shard share its hash tag, so one script can reach them in a Cluster. The first shard's is the name. */
const tagPrefix = (tag: string): string => `trawl:{${tag}}:`;
export const metaKey = (tag: string): string => `${tagPrefix(tag)}meta`;

/** One shard's keys. They carry the crawl's id, so that a process left from an earlier crawl of that name harms nothing. */
export class ShardKeys {
  readonly connection: RedisConnection;
  readonly name: string;
  readonly id: string;
  readonly tag: string;
  readonly slot: number;
  readonly meta: string;
  readonly #prefix: string;
  readonly #patience = new Patience();
  #mark: string;
  #epoch = 0;

  constructor(connection: RedisConnection, { name, id, tag }: { name: string; id: string; tag: string }) {
    this.connection = connection;
    this.name = name;
    this.id = id;
    this.tag = tag;
    this.meta = metaKey(tag);
    this.#prefix = tagPrefix(tag);
    this.slot = slotOf(tag);
    this.#mark = connection.markOf(this.slot);
  }

  /** Grows whenever the shard may have lost writes that it had confirmed. */
  get epoch(): number {
    const mark = this.connection.markOf(this.slot);
    if (mark !== this.#mark) this.#epoch++;
    this.#mark = mark;
    return this.#epoch;
  }

  key(suffix: string): string {
    return `${this.#prefix}${this.id}:${suffix}`;
  }

  /** One try. shard.lua says why a second key is declared. */
  async evaluate<T>(script: ScriptName, named: object, rest?: ScriptArgument[], replies?: Replies): Promise<T> {
    const keys = [this.meta, `${this.#prefix}never`];
    try {
      return await this.connection.evaluate<T>(script, keys, { id: this.id, ...named }, rest, replies);
    } catch (error) {
      throw error instanceof GoneReplyError ? new CrawlGoneError(this.name) : error;
    }
  }

  run<T>(script: ScriptName, named: object = {}, rest?: ScriptArgument[], replies?: Replies): Promise<T> {
    return this.connection.retry(() => this.evaluate<T>(script, named, rest, replies));
  }

  /** Gives nothing if the shard is away or hangs, so that a node that is down holds up no other. */
  ifReachable<T>(attempt: () => Promise<T>): Promise<T | undefined> {
    return this.#patience.ifReachable(attempt);
  }
}

/** The first shard is found by the crawl's name, and lists the others. */
export type Shards = [ShardKeys, ...ShardKeys[]];
