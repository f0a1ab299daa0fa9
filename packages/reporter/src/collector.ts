import { closeSync, constants, fdatasync, fstatSync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import { batchId, cannotWrite, type Log, type StoredCrawl, TrawlError, unpackVisits } from '@trawl/core';
import { type Checkpoint, Cursor, readCursor } from './cursor.ts';
import type { FolderLock } from './folder-lock.ts';
import { IndexWriter } from './page-index/index.ts';
import { setResultsAside } from './result-files.ts';

const BATCHES_A_READ = 64;
const TAIL_BYTES = 256;

/** Keeps pages.jsonl equal to the store's visit log, through kills of this process and a store that goes back in time. */
export class Collector {
  onCut: ((bytes: number) => void) | undefined;
  readonly #crawl: StoredCrawl;
  readonly #folder: string;
  readonly #path: string;
  readonly #lock: FolderLock;
  readonly #cursor: Cursor;
  readonly #file: number;
  readonly #index: IndexWriter;

  static async open(crawl: StoredCrawl, folder: string, lock: FolderLock, log: Log): Promise<Collector> {
    const stored = readCursor(folder);
    const checkpoints = stored?.crawl === crawl.id ? stored.checkpoints : [];
    const { trimmed, trimmedTo } = await crawl.visits.read(0, 0);
    if (trimmed > 0 && checkpoints.length === 0) throw trimmedAway(crawl, trimmedTo);
    if (stored !== undefined && stored.crawl !== crawl.id) setResultsAside(folder, false, log);
    const collector = new Collector(crawl, folder, lock, new Cursor(folder, crawl.id, checkpoints));
    try {
      await collector.#cutBack();
      return collector;
    } catch (error) {
      collector.close();
      throw error;
    }
  }

  private constructor(crawl: StoredCrawl, folder: string, lock: FolderLock, cursor: Cursor) {
    this.#crawl = crawl;
    this.#folder = folder;
    this.#path = join(folder, 'pages.jsonl');
    this.#lock = lock;
    this.#cursor = cursor;
    this.#index = new IndexWriter(folder);
    try {
      this.#file = openSync(this.#path, constants.O_RDWR | constants.O_CREAT);
    } catch (error) {
      throw cannotWrite(this.#path, error);
    }
  }

  /** How much of pages.jsonl is whole lines. */
  get bytes(): number {
    return this.#cursor.last.bytes;
  }

  /** Appends what the log held when this was called. With `trim`, the store then frees it. */
  async collect(trim: boolean): Promise<void> {
    for (let goal = Number.POSITIVE_INFINITY; this.#cursor.last.batches < goal; await setImmediate()) {
      const { last } = this.#cursor;
      const { previousId, batches, length } = await this.#crawl.visits.read(last.batches, BATCHES_A_READ);
      goal = Math.min(goal, length);
      if (previousId !== last.lastId || (batches.length === 0 && length > last.batches)) {
        await this.#cutBack();
        goal = Number.POSITIVE_INFINITY;
      } else if (batches.length > 0) {
        const { batches: count, lastId } = await this.#append(batches, trim);
        if (trim) await this.#crawl.visits.trim(count, lastId, `${resolve(this.#folder)} on ${hostname()}`);
      }
    }
    await this.#index.keepUp(this.bytes);
  }

  /** Frees in the store all that pages.jsonl holds. `keptIn` says where the lasting copy is. */
  async trim(keptIn: string): Promise<void> {
    const { batches, lastId } = this.#cursor.last;
    if (batches > 0) await this.#crawl.visits.trim(batches, lastId, keptIn);
  }

  close(): void {
    closeSync(this.#file);
  }

  async #append(batches: Buffer[], durably: boolean): Promise<Checkpoint> {
    const { last } = this.#cursor;
    this.#lock.check();
    try {
      let { bytes } = last;
      for (const batch of batches) {
        const lines = unpackVisits(batch);
        for (let done = 0; done < lines.length; )
          done += writeSync(this.#file, lines, done, lines.length - done, bytes + done);
        bytes += lines.length;
      }
      if (durably) await promisify(fdatasync)(this.#file);
      const lastId = batchId(batches.at(-1) as Buffer);
      this.#cursor.add({ batches: last.batches + batches.length, lastId, bytes, tail: this.#tailAt(bytes) }, durably);
      return this.#cursor.last;
    } catch (error) {
      ftruncateSync(this.#file, this.bytes);
      throw cannotWrite(this.#path, error);
    }
  }

  /** Goes back to the newest checkpoint that both the file and the store bear out. */
  async #cutBack(): Promise<void> {
    const { size } = fstatSync(this.#file);
    for (; ; this.#cursor.stepBack()) {
      const { batches, lastId, bytes, tail } = this.#cursor.last;
      if (bytes > size || this.#tailAt(bytes) !== tail) continue;
      const { previousId, trimmed, trimmedTo } = await this.#crawl.visits.read(batches, 0);
      if (batches < trimmed) throw trimmedAway(this.#crawl, trimmedTo);
      if (previousId === lastId) break;
    }
    this.#lock.check();
    ftruncateSync(this.#file, this.bytes);
    this.#index.cutBack(this.bytes);
    this.#cursor.save();
    this.onCut?.(this.bytes);
  }

  #tailAt(bytes: number): number {
    const tail = Buffer.alloc(Math.min(bytes, TAIL_BYTES));
    return bytes === 0 ? 0 : crc32(tail.subarray(0, readSync(this.#file, tail, 0, tail.length, bytes - tail.length)));
  }
}

function trimmedAway({ name }: StoredCrawl, folder: string): TrawlError {
  return new TrawlError(
    `With --trim-results, the only copy of the results of "${name}" is in ${folder}. Run the command there, or copy that folder here, whole.`,
  );
}
