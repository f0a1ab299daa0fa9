import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { NewerFormatError } from '@trawl/core';
import { replaceFile } from '../local-files.ts';

const CURSOR_VERSION = 2;
/** For each shard. Enough to go back minutes, where a Redis loses seconds; past them, pages.jsonl is rebuilt. */
const CHECKPOINTS_KEPT = 1000;

/** pages.jsonl, up to `bytes`, holds one shard's first `batches` batches. All since the checkpoint before is that shard's. */
export interface Checkpoint {
  /** Missing for the first. */
  shard?: number;
  batches: number;
  lastId: string;
  bytes: number;
  /** A checksum of the bytes just before `bytes`, which shows that the file has not been edited. */
  tail: number;
  /** It stands for checkpoints that were forgotten, so the file cannot be cut back past it. */
  isOldest?: true;
  /** A later batch withdrew some of its lines, so the file cannot be cut back to it. */
  hasGaps?: boolean;
}

export interface StoredCursor {
  crawl: string;
  checkpoints: Checkpoint[];
  /** A splice was under way: the checkpoints hold only once the saved tail has been put at this position. */
  spliceAt?: number;
}

export const START: Checkpoint = { batches: 0, lastId: '', bytes: 0, tail: 0 };

const pathIn = (folder: string): string => join(folder, '.cursor');
const lineOf = (value: object): string => `${JSON.stringify(value)}\n`;

export function readCursor(folder: string): StoredCursor | undefined {
  return existsSync(pathIn(folder)) ? parseCursor(readFileSync(pathIn(folder), 'utf8'), folder) : undefined;
}

/** The folder's cursor as a manifest holds it. */
export function packCursor(folder: string): string {
  return gzipSync(readFileSync(pathIn(folder))).toString('base64');
}

const unpackCursor = (packed: string): Buffer => gunzipSync(Buffer.from(packed, 'base64'));

export function restoreCursor({ cursor }: { cursor?: string }, folder: string): void {
  if (cursor) replaceFile(pathIn(folder), unpackCursor(cursor), true);
}

/** Each shard's newest checkpoint in a packed cursor. */
export function positionsOf(packed: string | undefined): Map<number, Checkpoint> {
  const cursor = packed ? parseCursor(unpackCursor(packed).toString(), 'The manifest') : undefined;
  return newestByShard(cursor?.checkpoints ?? []);
}

/** A header that names the crawl, then one checkpoint a line. A last line that a kill cut short is left out. */
function parseCursor(text: string, source: string): StoredCursor | undefined {
  const lines = text.split('\n').filter((line) => /^\{[^{}\0]*\}$/.test(line));
  const [header, ...checkpoints] = lines.map((line) => JSON.parse(line));
  if (header?.version > CURSOR_VERSION) {
    throw new NewerFormatError(
      `${source} is in format ${header.version}, and this trawl reads up to ${CURSOR_VERSION}. Upgrade trawl.`,
    );
  }
  return header?.crawl === undefined ? undefined : { crawl: header.crawl, checkpoints, spliceAt: header.spliceAt };
}

export function removeCursor(folder: string): void {
  rmSync(pathIn(folder), { force: true });
}

export class Cursor {
  readonly #folder: string;
  readonly #crawl: string;
  readonly #shards: number;
  #checkpoints: Checkpoint[] = [];
  #newest = new Map<number, Checkpoint>();

  constructor(folder: string, crawl: string, shards: number, checkpoints: Checkpoint[]) {
    this.#folder = folder;
    this.#crawl = crawl;
    this.#shards = shards;
    this.#keep(checkpoints);
  }

  get checkpoints(): readonly Checkpoint[] {
    return this.#checkpoints;
  }

  get bytes(): number {
    return this.#checkpoints.at(-1)?.bytes ?? 0;
  }

  of(shard: number): Checkpoint {
    return this.#newest.get(shard) ?? START;
  }

  replace(checkpoints: Checkpoint[], spliceAt?: number): void {
    const header = { version: CURSOR_VERSION, crawl: this.#crawl, spliceAt };
    replaceFile(pathIn(this.#folder), [header, ...checkpoints].map(lineOf).join(''), checkpoints.length > 0);
    this.#keep(checkpoints);
  }

  add(checkpoints: Checkpoint[], flush: boolean): void {
    appendFileSync(pathIn(this.#folder), checkpoints.map(lineOf).join(''), { flush });
    for (const checkpoint of checkpoints) {
      this.#checkpoints.push(checkpoint);
      this.#newest.set(checkpoint.shard ?? 0, checkpoint);
    }
    if (this.#checkpoints.length > 2 * CHECKPOINTS_KEPT * this.#shards) this.#forgetOldest();
  }

  #forgetOldest(): void {
    const kept = CHECKPOINTS_KEPT * this.#shards;
    const oldest = [...newestByShard(this.#checkpoints.slice(0, -kept)).values()].sort((a, b) => a.bytes - b.bytes);
    this.replace([...oldest.map((one): Checkpoint => ({ ...one, isOldest: true })), ...this.#checkpoints.slice(-kept)]);
  }

  #keep(checkpoints: Checkpoint[]): void {
    this.#checkpoints = checkpoints;
    this.#newest = newestByShard(checkpoints);
  }
}

function newestByShard(checkpoints: Checkpoint[]): Map<number, Checkpoint> {
  return new Map(checkpoints.map((checkpoint) => [checkpoint.shard ?? 0, checkpoint]));
}
