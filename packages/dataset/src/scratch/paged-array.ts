// Arrays of numbers that may be larger than memory, so that work on a crawl of any size takes the same room.
import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cannotWrite } from '@trawl/core';
import { writeAt } from '../collect/splice.ts';

const PAGE_LENGTH = 512;
const PAGE_BYTES = PAGE_LENGTH * Float64Array.BYTES_PER_ELEMENT;
const CACHE_BYTES = 16 * 1024 * 1024;

interface Page {
  values: Float64Array;
  bytes: Buffer;
  /** Missing while the page is free. */
  owner?: PagedArray;
  number: number;
  isChanged: boolean;
}

function newPage(): Page {
  const values = new Float64Array(PAGE_LENGTH);
  return { values, bytes: Buffer.from(values.buffer), owner: undefined, number: -1, isChanged: false };
}

const NO_PAGE = newPage();

/** A file without a name, so that a kill leaves nothing. */
function openUnnamed(folder: string): number {
  const path = join(folder, `.${randomUUID()}.tmp`);
  const file = openSync(path, 'wx+');
  rmSync(path);
  return file;
}

/** The memory that some arrays share. When it is full, the page that came first goes to its array's file in `folder`. */
export class PageCache {
  readonly folder: string;
  readonly #capacity: number;
  readonly #pages: Page[] = [];
  readonly #files = new Set<number>();
  #taken = 0;

  constructor(folder: string, bytes = CACHE_BYTES) {
    this.folder = folder;
    this.#capacity = bytes / PAGE_BYTES;
  }

  takePage(): Page {
    if (this.#pages.length < this.#capacity) this.#pages.push(newPage());
    const page = this.#pages[this.#taken++ % this.#capacity] as Page;
    page.owner?.evict(page);
    return page;
  }

  /** A results folder may be read-only. */
  openFile(): number {
    let file: number;
    try {
      file = openUnnamed(this.folder);
    } catch {
      file = openUnnamed(tmpdir());
    }
    this.#files.add(file);
    return file;
  }

  closeFile(file: number): void {
    if (this.#files.delete(file)) closeSync(file);
  }

  close(): void {
    for (const file of this.#files) this.closeFile(file);
  }
}

/** An array of doubles that starts as zeros. It is quick when read in order, or while its cache holds it. */
export class PagedArray implements Iterable<number> {
  length: number;
  readonly cache: PageCache;
  readonly #pages = new Map<number, Page>();
  #last = NO_PAGE;
  #file: number | undefined;

  constructor(cache: PageCache, length = 0) {
    this.cache = cache;
    this.length = length;
  }

  /** NaN outside the array, so that the line -1 equals nothing. */
  get(index: number): number {
    if (!(index >= 0 && index < this.length)) return Number.NaN;
    return this.#pageOf(index).values[index % PAGE_LENGTH] as number;
  }

  set(index: number, value: number): void {
    const page = this.#pageOf(index);
    page.values[index % PAGE_LENGTH] = value;
    page.isChanged = true;
  }

  push(value: number): void {
    this.set(this.length++, value);
  }

  pop(): number | undefined {
    if (this.length === 0) return undefined;
    const value = this.get(this.length - 1);
    this.length--;
    return value;
  }

  *[Symbol.iterator](): Generator<number> {
    for (let index = 0; index < this.length; index++) yield this.get(index);
  }

  filter(test: (value: number) => boolean): PagedArray {
    const kept = new PagedArray(this.cache);
    for (const value of this) if (test(value)) kept.push(value);
    return kept;
  }

  /** The indexes of the values that pass, each tested only when its turn comes. */
  *indexesOf(test: (value: number) => boolean): Generator<number> {
    for (let index = 0; index < this.length; index++) if (test(this.get(index))) yield index;
  }

  some(test: (value: number) => boolean): boolean {
    return !this.indexesOf(test).next().done;
  }

  /** Empties the array, and gives back its room on disk. */
  release(): void {
    for (const page of this.#pages.values()) page.owner = undefined;
    this.#pages.clear();
    if (this.#file !== undefined) this.cache.closeFile(this.#file);
    this.#file = undefined;
    this.length = 0;
  }

  /** For the cache, which needs the page for something else. */
  evict(page: Page): void {
    try {
      if (page.isChanged) {
        this.#file ??= this.cache.openFile();
        writeAt(this.#file, page.bytes, page.number * PAGE_BYTES);
      }
    } catch (error) {
      throw cannotWrite(this.cache.folder, error);
    }
    this.#pages.delete(page.number);
    page.owner = undefined;
  }

  #pageOf(index: number): Page {
    const number = Math.floor(index / PAGE_LENGTH);
    if (this.#last.number !== number || this.#last.owner !== this)
      this.#last = this.#pages.get(number) ?? this.#load(number);
    return this.#last;
  }

  #load(number: number): Page {
    const page = this.cache.takePage();
    const bytesRead =
      this.#file === undefined ? 0 : readSync(this.#file, page.bytes, 0, PAGE_BYTES, number * PAGE_BYTES);
    page.bytes.fill(0, bytesRead);
    page.owner = this;
    page.number = number;
    page.isChanged = false;
    this.#pages.set(number, page);
    return page;
  }
}
