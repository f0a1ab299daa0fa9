import { open } from 'node:fs/promises';
import type { Page } from './api.ts';

const READ_BYTES = 256 * 1024;

/** Reads pages.jsonl behind its writer, so a slow reader neither holds the crawl back nor fills the memory. */
export class PageFeed {
  path = '';
  #bytes = 0;
  #ended = false;
  readonly #cuts: number[] = [];
  #wakers: (() => void)[] = [];

  grewTo(bytes: number): void {
    this.#bytes = bytes;
    for (const wake of this.#wakers.splice(0)) wake();
  }

  /** Redis lost its last writes. The pages after this point are fetched again, and so given again. */
  cutTo(bytes: number): void {
    this.#cuts.push(bytes);
    this.grewTo(bytes);
  }

  end(): void {
    this.#ended = true;
    this.grewTo(this.#bytes);
  }

  async *pages(): AsyncGenerator<Page> {
    let rest = Buffer.alloc(0);
    for (let at = 0, cuts = this.#cuts.length; at < this.#bytes || !this.#ended || cuts < this.#cuts.length; ) {
      for (const cut of this.#cuts.slice(cuts)) if (cut < at) [at, rest] = [cut, Buffer.alloc(0)];
      cuts = this.#cuts.length;
      if (at >= this.#bytes) {
        await new Promise<void>((wake) => this.#wakers.push(wake));
        continue;
      }
      const file = await open(this.path);
      const wanted = Buffer.alloc(Math.min(READ_BYTES, Math.max(0, this.#bytes - at)));
      const { bytesRead } = await file.read(wanted, 0, wanted.length, at).finally(() => file.close());
      if (cuts < this.#cuts.length) continue;
      if (bytesRead === 0) return;
      at += bytesRead;
      const held = Buffer.concat([rest, wanted.subarray(0, bytesRead)]);
      const end = held.lastIndexOf(0x0a) + 1;
      rest = held.subarray(end);
      for (const line of held.toString('utf8', 0, end).split('\n')) if (line !== '') yield JSON.parse(line);
    }
  }
}
