import { setImmediate } from 'node:timers/promises';
import {
  type BlobStore,
  batchId,
  type Segment,
  type Segments,
  type StoredCrawl,
  unpackBatch,
  type VisitLog,
  withdrawalsIn,
} from '@trawl/core';
import { PART_BYTES, storeShardPart } from '../tables.ts';
import { updateShardList } from './shard-lists.ts';

const BATCHES_PER_READ = 128;
/** Packed batches of this size are worth a part of their own. Their lines are five to fifteen times as large. */
const FULL_BYTES = 1024 * 1024;
/** A worker's main thread also renews leases, so it unpacks only this many batches at once. */
const BATCHES_PER_STEP = 32;

export interface WriterOptions {
  /** This process's id. */
  id: string;
  blobs: BlobStore;
  /** The lines are those of a round after the first, which stay out of `pages/` until it has ended. */
  isLaterRound: boolean;
}

/** Moves one shard's batches from its log into parts of the output. It may be killed at any point, or have a rival. */
export class LogWriter {
  readonly #crawlId: string;
  readonly #shard: number;
  readonly #log: VisitLog;
  readonly #segments: Segments;
  readonly #options: WriterOptions;
  /** The log's first batches as they were read, and where they begin. */
  #batches: Buffer[] = [];
  #from = 0;
  #previousId = '';

  constructor({ id, shards }: StoredCrawl, shard: number, options: WriterOptions) {
    const log = shards[shard]?.visits;
    if (log?.segments === undefined) throw new TypeError('Only a shared store has writers for its shards.');
    this.#crawlId = id;
    this.#shard = shard;
    this.#log = log;
    this.#segments = log.segments;
    this.#options = options;
  }

  /** How many of the log's batches were in the output at the last `read`. */
  get written(): number {
    return this.#from;
  }

  get isFull(): boolean {
    return this.#batches.reduce((sum, batch) => sum + batch.length, 0) >= FULL_BYTES;
  }

  /** Reads to the log's end or until it is full, and gives the log's length. */
  async read(): Promise<number> {
    for (;;) {
      const last = this.#batches.at(-1);
      const most = this.isFull ? 0 : BATCHES_PER_READ;
      const { previousId, batches, length, written } = await this.#log.read(this.#from + this.#batches.length, most);
      // Another writer came first, or the shard lost its last writes.
      if (written !== this.#from || (last !== undefined && previousId !== batchId(last))) {
        this.forget();
        this.#from = written;
        continue;
      }
      if (last === undefined) this.#previousId = previousId;
      // A copy, since a reply's buffers keep all that came from the socket with them.
      for (const batch of batches) this.#batches.push(Buffer.from(batch));
      if (batches.length < BATCHES_PER_READ) return length;
    }
  }

  forget(): void {
    this.#batches = [];
  }

  /** Writes one segment of what was read. Gives false if that is nothing, or if another writer has the lease. */
  async write(): Promise<boolean> {
    const { id } = this.#options;
    if (this.#batches.length === 0 || !(await this.#segments.lease(id, this.#from))) return false;
    const segment = await this.#storeSegment();
    // If the log refuses it, the part is garbage, and goes when the run is reported.
    await this.#segments.add(id, segment);
    this.#batches.splice(0, segment.to - segment.from);
    this.#from = segment.to;
    this.#previousId = segment.lastId;
    await this.updateList();
    return true;
  }

  /** With `mayBeCurrent` the list is read first, and written only if a writer was killed before it could do that. */
  updateList(options?: { mayBeCurrent: boolean }): Promise<void> {
    const source = { crawl: this.#crawlId, shard: this.#shard, log: this.#segments };
    return updateShardList(this.#options.blobs, source, options);
  }

  async #storeSegment(): Promise<Segment> {
    const lines: Buffer[] = [];
    let bytes = 0;
    for (const packed of this.#batches) {
      const batch = unpackBatch(packed);
      const isWithdrawal = withdrawalsIn(batch) !== undefined;
      if (isWithdrawal && lines.length === 0) return { ...this.#rangeOf(1), withdrawals: batch.toString() };
      if (isWithdrawal || bytes >= PART_BYTES) break;
      bytes += batch.length;
      if (lines.push(batch) % BATCHES_PER_STEP === 0) await setImmediate();
    }
    const range = this.#rangeOf(lines.length);
    const { blobs, isLaterRound } = this.#options;
    const table = isLaterRound ? 'answers' : 'pages';
    return { ...range, part: await storeShardPart(blobs, table, Buffer.concat(lines), this.#shard, range.to) };
  }

  #rangeOf(count: number): Segment {
    const lastId = batchId(this.#batches[count - 1] as Buffer);
    return { from: this.#from, to: this.#from + count, previousId: this.#previousId, lastId };
  }
}
