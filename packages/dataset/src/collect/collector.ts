import { closeSync, constants, fdatasync, fstatSync, ftruncateSync, openSync, readSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import {
  type BlobStore,
  batchId,
  cannotWrite,
  type LogRead,
  type Part,
  type Segment,
  type Shard,
  type StoredCrawl,
  unpackBatch,
  type VisitLog,
  type Withdrawals,
} from '@trawl/core';
import type { FolderLock } from '../folder-lock.ts';
import { readShardPart } from '../shards/read-part.ts';
import { type Checkpoint, Cursor, readCursor } from './cursor.ts';
import { planCut, trimmedAway } from './cut-back.ts';
import { type ByteRange, removeTail, restoreTail, saveTail, writeAt } from './splice.ts';
import { findWithdrawn, rangesBetween, takeWithdrawals, withoutRanges } from './withdrawals.ts';

const BATCHES_PER_READ = 64;
const TAIL_BYTES = 256;

type ShardRead = LogRead & { shard: number };

/** What comes next in one shard's log, unpacked, and where the log stands after it. */
interface Addition extends Pick<Segment, 'to' | 'lastId'> {
  shard: number;
  batches: Buffer[];
}

export interface Collecting {
  /** The store then frees what was appended. */
  trim?: boolean;
  /** Where the parts are that the logs' segments name. */
  output?: BlobStore;
  /** Leaves the batches that are no segment yet. Their writer will make a part of them, which the manifest can name. */
  waitsForWriters?: boolean;
  /** Leaves a shard that does not answer for the next call, so that it holds up no other. */
  partial?: boolean;
}

/** Whatever keeps a copy of pages.jsonl, and so must know of every change but a plain append. */
export interface Copy {
  /** pages.jsonl was cut back to `bytes`, or written anew from there. */
  cutTo(bytes: number): void;
  /** The lines at `offset` came from a part that a shard's writer stored. */
  adopt(part: Part, offset: number): void;
}

/** Keeps pages.jsonl equal to the shards' visit logs, through kills of this process and a shard that goes back in time. */
export class Collector {
  onCut: ((bytes: number) => void) | undefined;
  #copy: Copy | undefined;
  readonly #crawl: StoredCrawl;
  readonly #folder: string;
  readonly #path: string;
  readonly #lock: Pick<FolderLock, 'check'>;
  readonly #cursor: Cursor;
  readonly #file: number;

  static async open(
    crawl: StoredCrawl,
    folder: string,
    lock: Pick<FolderLock, 'check'>,
    copy?: Copy,
  ): Promise<Collector> {
    const stored = readCursor(folder);
    const checkpoints = stored?.crawl === crawl.id ? stored.checkpoints : [];
    for (const { visits } of checkpoints.length === 0 ? crawl.shards : []) {
      const { trimmed, trimmedTo } = await visits.read(0, 0);
      if (trimmed > 0) throw trimmedAway(crawl, trimmedTo);
    }
    const collector = new Collector(
      crawl,
      folder,
      lock,
      new Cursor(folder, crawl.id, crawl.shards.length, checkpoints),
    );
    collector.#copy = copy;
    try {
      if (checkpoints.length > 0 && stored?.spliceAt !== undefined) collector.#finishSplice(stored.spliceAt);
      await collector.#cutBack();
      return collector;
    } catch (error) {
      collector.close();
      throw error;
    }
  }

  private constructor(crawl: StoredCrawl, folder: string, lock: Pick<FolderLock, 'check'>, cursor: Cursor) {
    this.#crawl = crawl;
    this.#folder = folder;
    this.#path = join(folder, 'pages.jsonl');
    this.#lock = lock;
    this.#cursor = cursor;
    try {
      this.#file = openSync(this.#path, constants.O_RDWR | constants.O_CREAT);
    } catch (error) {
      throw cannotWrite(this.#path, error);
    }
  }

  /** How much of pages.jsonl is whole lines. */
  get bytes(): number {
    return this.#cursor.bytes;
  }

  /** Appends what the logs held when this was called. */
  async collect({ trim = false, output, waitsForWriters = false, partial = false }: Collecting = {}): Promise<void> {
    const most = waitsForWriters ? 0 : BATCHES_PER_READ;
    const all = [...this.#crawl.shards.keys()];
    // A goal only ever falls, so that a crawl which is faster than this call cannot keep it going.
    const goals = all.map(() => Number.POSITIVE_INFINITY);
    for (let behind = all; behind.length > 0; ) {
      const reads = await this.#askEach(behind, (shard) => this.#read(shard, most), partial);
      for (const { shard, length, written } of reads)
        goals[shard] = Math.min(goals[shard] as number, waitsForWriters ? written : length);
      if (reads.some((read) => this.#isRewound(read))) {
        await this.#cutBack();
        behind = all;
        continue;
      }
      for (const { shard, segment } of reads) if (segment) await this.#appendSegment(shard, segment, output);
      const news = reads.filter(({ batches }) => batches.length > 0);
      const additions = news.map((read) => this.#additionOf(read));
      if (additions.length > 0) await this.#append(additions, trim);
      const keptIn = `${resolve(this.#folder)} on ${hostname()}`;
      const toTrim = trim ? news.map(({ shard }) => shard) : [];
      await this.#askEach(toTrim, (shard) => this.#trimShard(shard, keptIn), partial);
      behind = reads
        .map(({ shard }) => shard)
        .filter((shard) => this.#cursor.of(shard).batches < (goals[shard] as number));
      await setImmediate();
    }
  }

  /** Frees in the store all that pages.jsonl holds. `keptIn` says where the lasting copy is. */
  async trim(keptIn: string, { partial = false } = {}): Promise<void> {
    await this.#askEach([...this.#crawl.shards.keys()], (shard) => this.#trimShard(shard, keptIn), partial);
  }

  close(): void {
    closeSync(this.#file);
  }

  #logOf(shard: number): VisitLog {
    return (this.#crawl.shards[shard] as Shard).visits;
  }

  async #askEach<T>(shards: number[], ask: (shard: number) => Promise<T>, partial: boolean): Promise<T[]> {
    const replies = shards.map(
      (shard) => (partial ? this.#logOf(shard).ifReachable?.(() => ask(shard)) : undefined) ?? ask(shard),
    );
    return (await Promise.all(replies)).filter((reply) => reply !== undefined);
  }

  async #read(shard: number, most: number): Promise<ShardRead> {
    return { shard, ...(await this.#logOf(shard).read(this.#cursor.of(shard).batches, most)) };
  }

  #isRewound({ shard, previousId, trimmed }: ShardRead): boolean {
    const last = this.#cursor.of(shard);
    return previousId !== last.lastId || trimmed > last.batches;
  }

  #additionOf({ shard, batches }: ShardRead): Addition {
    const to = this.#cursor.of(shard).batches + batches.length;
    return { shard, batches: batches.map(unpackBatch), to, lastId: batchId(batches.at(-1) as Buffer) };
  }

  async #appendSegment(shard: number, segment: Segment, output: BlobStore | undefined): Promise<void> {
    const { part, withdrawals = '', to, lastId } = segment;
    const batch = part === undefined ? Buffer.from(withdrawals) : await readShardPart(this.#crawl, output, part);
    const offset = this.bytes;
    await this.#append([{ shard, batches: [batch], to, lastId }], false);
    if (part !== undefined) this.#copy?.adopt(part, offset);
  }

  async #trimShard(shard: number, keptIn: string): Promise<void> {
    const { batches, lastId } = this.#cursor.of(shard);
    if (batches > 0) await this.#logOf(shard).trim(batches, lastId, keptIn);
  }

  /** Appends the batches' lines, and takes out those that they withdraw. */
  async #append(additions: Addition[], durably: boolean): Promise<void> {
    this.#lock.check();
    let withdrawn: ByteRange[];
    try {
      let { bytes } = this;
      const withdrawals: Withdrawals = new Map();
      const checkpoints = additions.map(({ shard, batches, to, lastId }): Checkpoint => {
        const lines = linesOf(batches, withdrawals);
        writeAt(this.#file, lines, bytes);
        bytes += lines.length;
        return { shard: shard || undefined, batches: to, lastId, bytes, tail: this.#tailAt(bytes) };
      });
      withdrawn = withdrawals.size === 0 ? [] : await findWithdrawn(this.#folder, withdrawals);
      if (durably || withdrawn.length > 0) await promisify(fdatasync)(this.#file);
      if (withdrawn.length === 0) return this.#cursor.add(checkpoints, durably);
      saveTail(this.#folder, this.#file, rangesBetween(withdrawn, bytes));
      this.#cursor.replace(
        withoutRanges([...this.#cursor.checkpoints, ...checkpoints], withdrawn),
        withdrawn[0]?.start,
      );
    } catch (error) {
      ftruncateSync(this.#file, this.bytes);
      throw cannotWrite(this.#path, error);
    }
    const cutAt = withdrawn[0]?.start ?? 0;
    this.#finishSplice(cutAt);
    this.#copy?.cutTo(cutAt);
    this.onCut?.(cutAt);
  }

  /** Takes out of pages.jsonl whatever the file or a shard does not bear out. */
  async #cutBack(): Promise<void> {
    const all = this.#cursor.checkpoints;
    const { size } = fstatSync(this.#file);
    const inFile = all.slice(
      0,
      all.findLastIndex(({ bytes, tail }) => bytes <= size && this.#tailAt(bytes) === tail) + 1,
    );
    const { cutAt, moved, checkpoints } = await planCut(this.#crawl, all, inFile);
    this.#lock.check();
    if (moved.length === 0) {
      ftruncateSync(this.#file, cutAt);
      this.#cursor.replace(checkpoints);
    } else {
      this.#writing(() => saveTail(this.#folder, this.#file, moved));
      this.#cursor.replace(checkpoints, cutAt);
      this.#finishSplice(cutAt);
    }
    this.#copy?.cutTo(cutAt);
    this.onCut?.(cutAt);
  }

  #finishSplice(position: number): void {
    this.#writing(() => restoreTail(this.#folder, this.#file, position));
    const { checkpoints } = this.#cursor;
    this.#cursor.replace(
      checkpoints.map((one) => (one.bytes >= position ? { ...one, tail: this.#tailAt(one.bytes) } : one)),
    );
    removeTail(this.#folder);
  }

  #writing(write: () => void): void {
    try {
      write();
    } catch (error) {
      throw cannotWrite(this.#path, error);
    }
  }

  #tailAt(bytes: number): number {
    const tail = Buffer.alloc(Math.min(bytes, TAIL_BYTES));
    return bytes === 0 ? 0 : crc32(tail.subarray(0, readSync(this.#file, tail, 0, tail.length, bytes - tail.length)));
  }
}

/** The lines in `batches`. Those that are withdrawals are added to `withdrawals` instead. */
function linesOf(batches: Buffer[], withdrawals: Withdrawals): Buffer {
  const lines = batches.filter((batch) => !takeWithdrawals(batch, withdrawals));
  return lines.length === 1 ? (lines[0] as Buffer) : Buffer.concat(lines);
}
