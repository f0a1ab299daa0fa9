import { type Blocklist, type Clock, matchesHost, sleep } from '@trawl/core';

/** With the list's own cache, a block takes effect within a second. */
const POLL_MS = 500;

/** A worker's copy of its store's blocklist. */
export class BlockedHosts {
  readonly #list: Blocklist;
  #patterns: ReadonlySet<string>;

  static async read(list: Blocklist): Promise<BlockedHosts> {
    return new BlockedHosts(list, await list.read());
  }

  private constructor(list: Blocklist, patterns: ReadonlySet<string>) {
    this.#list = list;
    this.#patterns = patterns;
  }

  has(host: string): boolean {
    return matchesHost(this.#patterns, host);
  }

  /** Keeps the copy fresh until `signal` aborts. */
  async follow(clock: Clock, signal: AbortSignal): Promise<void> {
    for (;;) {
      await sleep(clock, POLL_MS, signal);
      if (signal.aborted) return;
      this.#patterns = await this.#list.read();
    }
  }
}
