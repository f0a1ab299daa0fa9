import { CrawlGoneError } from '@trawl/core';
import { type Connection, GoneReplyError, type Replies, type ScriptArgument } from './connection.ts';
import type { ScriptName } from './scripts.ts';

/** Each crawl's name, with a stamp that changes when a run starts. */
export const REGISTRY = 'trawl:crawls';

/** The name is the hash tag, so one script can reach all of a crawl's keys in a cluster. */
export const crawlPrefix = (name: string): string => `trawl:{${name}}:`;
export const metaKey = (name: string): string => `${crawlPrefix(name)}meta`;

/** One crawl's keys. They carry its id, so that a process left over from an earlier crawl of that name harms nothing. */
export class CrawlKeys {
  readonly connection: Connection;
  readonly name: string;
  readonly id: string;

  constructor(connection: Connection, name: string, id: string) {
    this.connection = connection;
    this.name = name;
    this.id = id;
  }

  key(suffix: string): string {
    return `${crawlPrefix(this.name)}${this.id}:${suffix}`;
  }

  /** One try. */
  async evaluate<T>(script: ScriptName, named: object, rest?: ScriptArgument[], replies?: Replies): Promise<T> {
    try {
      return await this.connection.evaluate<T>(script, metaKey(this.name), { ...named, id: this.id }, rest, replies);
    } catch (error) {
      throw error instanceof GoneReplyError ? new CrawlGoneError(this.name) : error;
    }
  }

  run<T>(script: ScriptName, named: object = {}, rest?: ScriptArgument[], replies?: Replies): Promise<T> {
    return this.connection.retry(() => this.evaluate<T>(script, named, rest, replies));
  }
}
