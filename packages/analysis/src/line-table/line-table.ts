import type { Visit } from '@trawl/core';
import { PagesFile } from '@trawl/dataset/pages-file';
import { KeyTable } from '@trawl/dataset/scratch/key-table';
import { keyOf } from '@trawl/dataset/scratch/keys';
import { PageCache, PagedArray } from '@trawl/dataset/scratch/paged-array';
import { addRow, COLUMN_NAMES, type ColumnName, type Columns } from './columns.ts';

/**
 * A few numbers for each line of pages.jsonl, from one pass that skips the links. Every crawl's audit and every round's
 * comparison need them, so they do without the SQLite index, which would add a third to a crawl's CPU. What its
 * cache cannot hold waits in files without names, so its memory is the same for any number of lines.
 */
export class LineTable {
  readonly folder: string;
  readonly pages: PagesFile;
  /** For all that is kept for each line, by those who use the table too. */
  readonly cache: PageCache;
  readonly #columns: Columns;
  readonly #memos = new Map<string, unknown>();

  private constructor(folder: string, pages: PagesFile) {
    this.folder = folder;
    this.pages = pages;
    this.cache = new PageCache(folder);
    this.#columns = Object.fromEntries(COLUMN_NAMES.map((name) => [name, new PagedArray(this.cache)])) as Columns;
  }

  static async open(folder: string): Promise<LineTable> {
    const table = new LineTable(folder, await PagesFile.open(folder));
    try {
      await table.pages.forEachLine((line, offset) => {
        addRow(table.#columns, table.pages.head(line, offset), offset, line.length);
      });
      return table;
    } catch (error) {
      await table.close();
      throw error;
    }
  }

  static async read<T>(folder: string, use: (table: LineTable) => T | Promise<T>): Promise<T> {
    const table = await LineTable.open(folder);
    try {
      return await use(table);
    } finally {
      await table.close();
    }
  }

  close(): Promise<void> {
    this.cache.close();
    return this.pages.close();
  }

  /** How many lines there are. They are numbered from 0. */
  get count(): number {
    return this.#columns.url.length;
  }

  /** The number of the URL's line, or -1. */
  lineOf(url: string): number {
    return this.lineOfKey(keyOf(url));
  }

  lineOfKey(key: number): number {
    return this.memo('url table', () => KeyTable.of(this.#columns.url)).get(key);
  }

  keyOfLine(line: number): number {
    return this.#columns.url.get(line);
  }

  /** The URL's whole line. */
  find(url: string): Visit | undefined {
    const line = this.lineOf(url);
    const visit = line < 0 ? undefined : this.visit(line);
    return visit?.url === url ? visit : undefined;
  }

  /** The URL's line, perhaps without its links, which is several times faster. */
  findHead(url: string): Visit | undefined {
    const line = this.lineOf(url);
    const visit = line < 0 ? undefined : this.head(line);
    return visit?.url === url ? visit : undefined;
  }

  visit(line: number): Visit {
    return this.pages.whole(this.bytes(line), this.offsetOf(line));
  }

  /** A line, perhaps without its links. */
  head(line: number): Visit {
    return this.pages.headAt(this.offsetOf(line), this.#columns.length.get(line));
  }

  /** A line as it is written, without its newline. */
  bytes(line: number): Buffer {
    return this.pages.bytesAt(this.offsetOf(line), this.#columns.length.get(line));
  }

  offsetOf(line: number): number {
    return this.#columns.offset.get(line);
  }

  /** One value for each line. */
  column(name: ColumnName): PagedArray {
    return this.#columns[name];
  }

  /** A new column of zeros. */
  emptyColumn(): PagedArray {
    return new PagedArray(this.cache, this.count);
  }

  memo<T>(name: string, compute: () => T): T {
    if (!this.#memos.has(name)) this.#memos.set(name, compute());
    return this.#memos.get(name) as T;
  }
}
