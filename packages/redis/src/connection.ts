import { type Clock, type Log, messageOf, StoreFullError, sleep, systemClock, TrawlError } from '@trawl/core';
import type { RedisAddress } from './address.ts';
import type { Client } from './client.ts';
import type { Script } from './scripts.ts';

export interface RedisOptions {
  log: Log;
  /** Once this aborts, a call waits only a few seconds for a Redis that is away. Until then it waits for ever. */
  hurry: AbortSignal;
  /** Stands in for Redis's own clock. */
  clock?: Clock;
}

const HURRIED_MS = 5000;
const PASSING_REPLY = /\b(LOADING|READONLY|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|BUSY|NOREPLICAS|MOVED|ASK)\b/;

/** One connection that rides out Redis's absences, and words the faults that waiting cannot mend. */
export class Connection {
  readonly client: Client;
  readonly address: RedisAddress;
  /** Grows whenever Redis may have lost writes that it had confirmed. */
  era = 0;
  readonly #options: RedisOptions;
  #awaySince: number | undefined;
  #failedAt = 0;
  #closed = false;

  constructor(client: Client, address: RedisAddress, options: RedisOptions) {
    this.client = client;
    this.address = address;
    this.#options = options;
    for (const event of ['close', '-node', 'node error']) client.on(event, () => this.era++);
  }

  get now(): number | undefined {
    return this.#options.clock?.now();
  }

  /** Calls `attempt` again after a lost connection, so it must be safe to repeat. */
  async call<T>(attempt: (client: Client) => Promise<T>): Promise<T> {
    for (;;) {
      try {
        const reply = await attempt(this.client);
        if (this.#awaySince !== undefined) this.#noteReturn();
        return reply;
      } catch (error) {
        this.#throwIfLasting(error);
        this.#noteAbsence();
        await sleep(systemClock, 100);
      }
    }
  }

  /** One try, for use inside `call`. */
  async evaluate<T>(
    script: Script,
    key: string,
    named: object,
    rest: (string | Buffer)[] = [],
    binary = false,
  ): Promise<T> {
    const args = [1, key, JSON.stringify({ ...named, now: this.now }), ...rest];
    const send = (command: string, first: string): Promise<unknown> =>
      binary ? this.client.callBuffer(command, [first, ...args]) : this.client.call(command, [first, ...args]);
    try {
      return (await send('evalsha', script.sha)) as T;
    } catch (error) {
      if (!messageOf(error).startsWith('NOSCRIPT')) throw error;
      return (await send('eval', script.source)) as T;
    }
  }

  close(): void {
    this.#closed = true;
    this.client.disconnect();
  }

  #throwIfLasting(error: unknown): void {
    if ([TrawlError, TypeError, RangeError, SyntaxError].some((kind) => error instanceof kind)) throw error;
    if (!(error instanceof Error) || error.name !== 'ReplyError' || PASSING_REPLY.test(error.message)) return;
    const at = `Redis at ${this.address.shown}`;
    if (/\bOOM\b/.test(error.message)) {
      throw new StoreFullError(
        `${at} is out of memory. Raise its maxmemory or remove old crawls, then resume; nothing is lost.`,
      );
    }
    if (/\bMISCONF\b/.test(error.message)) {
      throw new StoreFullError(`${at} cannot write to its disk. Make room there, then resume; nothing is lost.`);
    }
    if (/NOPERM|NOAUTH|WRONGPASS|can't (run|access)|ACL/.test(error.message)) {
      throw new TrawlError(
        `${at} does not let this user do all that a crawl needs. Give it ~trawl:* +@all -@dangerous +info.`,
      );
    }
    // ioredis hangs the command's arguments on its errors, and a plan may hold credentials.
    throw new TrawlError(`${at} refused a command: ${error.message}`);
  }

  #noteAbsence(): void {
    const { log, hurry } = this.#options;
    this.era++;
    if (this.#closed) throw new TrawlError(`The connection to Redis at ${this.address.shown} is closed.`);
    if (this.#awaySince === undefined) log('warn', `Lost Redis at ${this.address.shown}; waiting for it to come back.`);
    this.#failedAt = systemClock.now();
    this.#awaySince ??= this.#failedAt;
    if (hurry.aborted && systemClock.now() - this.#awaySince > HURRIED_MS) {
      throw new TrawlError(`Redis at ${this.address.shown} is still away. Bring it back, then run the command again.`);
    }
  }

  #noteReturn(): void {
    // One node of a cluster may be away while others answer.
    if (systemClock.now() - this.#failedAt < 300) return;
    this.#awaySince = undefined;
    this.#options.log('info', `Redis at ${this.address.shown} is back.`);
  }
}
