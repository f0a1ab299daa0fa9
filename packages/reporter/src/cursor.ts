import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { NewerFormatError } from '@trawl/core';
import { replaceFile } from './result-files.ts';

const CURSOR_VERSION = 1;
/** Enough to go back minutes, where a Redis loses seconds; past them, pages.jsonl is rebuilt from the start. */
const CHECKPOINTS_KEPT = 1000;

/** pages.jsonl, up to `bytes`, holds the store's first `batches` batches. */
export interface Checkpoint {
  batches: number;
  lastId: string;
  bytes: number;
  /** A checksum of the bytes just before `bytes`, which shows that the file has not been edited. */
  tail: number;
}

export const START: Checkpoint = { batches: 0, lastId: '', bytes: 0, tail: 0 };

const pathIn = (folder: string): string => join(folder, '.cursor');
const lineOf = (value: object): string => `${JSON.stringify(value)}\n`;

/** A header that names the crawl, then one checkpoint a line. A last line that a kill cut short is left out. */
export function readCursor(folder: string): { crawl: string; checkpoints: Checkpoint[] } | undefined {
  if (!existsSync(pathIn(folder))) return undefined;
  const lines = readFileSync(pathIn(folder), 'utf8')
    .split('\n')
    .filter((line) => /^\{[^{}\0]*\}$/.test(line));
  const [header, ...checkpoints] = lines.map((line) => JSON.parse(line));
  if (header?.version > CURSOR_VERSION) {
    throw new NewerFormatError(
      `${folder} is in format ${header.version}, and this trawl reads up to ${CURSOR_VERSION}. Upgrade trawl.`,
    );
  }
  return header?.crawl === undefined ? undefined : { crawl: header.crawl, checkpoints };
}

export function removeCursor(folder: string): void {
  rmSync(pathIn(folder), { force: true });
}

export class Cursor {
  readonly #folder: string;
  readonly #crawl: string;
  #checkpoints: Checkpoint[];

  constructor(folder: string, crawl: string, checkpoints: Checkpoint[]) {
    this.#folder = folder;
    this.#crawl = crawl;
    this.#checkpoints = checkpoints;
  }

  get last(): Checkpoint {
    return this.#checkpoints.at(-1) ?? START;
  }

  /** Forgets the newest checkpoint, until `save` makes that last. */
  stepBack(): void {
    this.#checkpoints.pop();
  }

  save(): void {
    this.#checkpoints = this.#checkpoints.slice(-CHECKPOINTS_KEPT);
    const lines = [{ version: CURSOR_VERSION, crawl: this.#crawl }, ...this.#checkpoints].map(lineOf);
    replaceFile(pathIn(this.#folder), lines.join(''), this.#checkpoints.length > 0);
  }

  add(checkpoint: Checkpoint, flush: boolean): void {
    appendFileSync(pathIn(this.#folder), lineOf(checkpoint), { flush });
    if (this.#checkpoints.push(checkpoint) > 2 * CHECKPOINTS_KEPT) this.save();
  }
}
