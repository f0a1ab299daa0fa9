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
    let position = 0;
    let partialLine = Buffer.alloc(0);
    let cutsSeen = this.#cuts.length;
    while (true) {
      const earliestCut = Math.min(...this.#cuts.slice(cutsSeen));
      cutsSeen = this.#cuts.length;
      if (earliestCut < position) {
        position = earliestCut;
        partialLine = Buffer.alloc(0);
      }
      if (position >= this.#bytes) {
        // Checked right before the wait, since nothing wakes a reader after the end.
        if (this.#ended) return;
        await new Promise<void>((wake) => this.#wakers.push(wake));
        continue;
      }
      const chunk = await this.#read(position, Math.min(READ_BYTES, this.#bytes - position));
      // A cut during the read may have replaced these bytes.
      if (cutsSeen < this.#cuts.length) continue;
      if (chunk.length === 0) return;
      position += chunk.length;
      const buffered = Buffer.concat([partialLine, chunk]);
      const end = buffered.lastIndexOf('\n') + 1;
      partialLine = buffered.subarray(end);
      for (const line of buffered.toString('utf8', 0, end).split('\n')) {
        if (line !== '') yield JSON.parse(line);
      }
    }
  }

  async #read(position: number, length: number): Promise<Buffer> {
    // A round's file may move between the choice of its path and the opening.
    const { path } = this;
    const file = await open(path).catch((error: unknown) =>
      path === this.path ? Promise.reject(error) : open(this.path),
    );
    try {
      const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, position);
      return buffer.subarray(0, bytesRead);
    } finally {
      await file.close();
    }
  }
}
