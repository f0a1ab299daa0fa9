import { randomBytes } from 'node:crypto';
import { closeSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cannotWrite, renameOver } from '@trawl/core';
import { PageCache } from './paged-array.ts';

const BUFFERED_LENGTH = 1 << 16;

/** A file that is written under a hidden name, and appears whole or not at all. Opened only when it must be. */
export class Draft {
  readonly #path: string;
  readonly #hiddenPath: string;
  #fd: number | undefined;
  #buffered = '';

  constructor(folder: string, name: string) {
    this.#path = join(folder, name);
    this.#hiddenPath = join(folder, `.${name}.${randomBytes(6).toString('hex')}.tmp`);
  }

  write(text: string): void {
    this.#buffered += text;
    if (this.#buffered.length >= BUFFERED_LENGTH) this.#flush();
  }

  readBack(into: Buffer, offset: number): number {
    const fd = this.#flush();
    return this.#onDisk(() => readSync(fd, into, 0, into.length, offset));
  }

  publish(): void {
    this.#flush();
    this.#onDisk(() => {
      this.#close();
      renameOver(this.#hiddenPath, this.#path);
    });
  }

  /** Removes the file that an earlier audit published under this name. */
  withdraw(): void {
    this.discard();
    this.#onDisk(() => rmSync(this.#path, { force: true }));
  }

  discard(): void {
    this.#onDisk(() => {
      this.#close();
      rmSync(this.#hiddenPath, { force: true });
    });
  }

  #flush(): number {
    return this.#onDisk(() => {
      this.#fd ??= openSync(this.#hiddenPath, 'wx+');
      if (this.#buffered !== '') writeFileSync(this.#fd, this.#buffered);
      this.#buffered = '';
      return this.#fd;
    });
  }

  #close(): void {
    const fd = this.#fd;
    this.#fd = undefined;
    if (fd !== undefined) closeSync(fd);
  }

  #onDisk<T>(operation: () => T): T {
    try {
      return operation();
    } catch (error) {
      throw cannotWrite(this.#path, error);
    }
  }
}

/** Hands out drafts in the crawl's folder, and clears away those that were not published. */
export class Workspace {
  readonly cache: PageCache;
  readonly #folder: string;
  readonly #drafts: Draft[] = [];

  constructor(folder: string) {
    this.cache = new PageCache(folder);
    this.#folder = folder;
  }

  draft(name: string): Draft {
    const draft = new Draft(this.#folder, name);
    this.#drafts.push(draft);
    return draft;
  }

  close(): void {
    this.cache.close();
    for (const draft of this.#drafts) draft.discard();
  }
}
