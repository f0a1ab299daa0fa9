import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, open, opendir, rm, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import {
  type BlobContent,
  type BlobStore,
  type ByteRange,
  cannotWrite,
  codeOf,
  fileFault,
  isBlobKey,
  renameOver,
  TrawlError,
} from '@trawl/core';
import { ThreadPool } from '@trawl/threads/pool';
import { waitOutShortage } from '@trawl/threads/shortage';
import { LRUCache } from 'lru-cache';
import { Batcher } from './batcher.ts';
import type { DiskRequest } from './disk-thread.ts';
import { cannotSyncFolders } from './folder-sync.ts';

const MAX_DISK_THREADS = 8;
/** A disk that keeps up is served by one thread. This is well over the time that a thread takes to start. */
const LONG_WAIT_MS = 200;
const MAX_KNOWN_FOLDERS = 1000;
/** Files are written here and then renamed, so that what a kill leaves is found in one place. */
const DRAFTS = '.drafts';
/** A write is repeated when another process has swept its draft away. */
const MAX_DRAFTS = 20;
/** A plain crawl puts only a few files, and starting a thread for them would take a fifth of a small crawl's time. */
const PUTS_WITHOUT_THREAD = 8;

/** A process makes one such put at a time, which leaves the rest of libuv's pool free. */
let isPuttingWithoutThread = false;

export type DiskPool = ThreadPool<DiskRequest, boolean>;

/** Files are written on threads of their own, since four slow syncs would fill libuv's pool and stop DNS and the store. */
export function createDiskPool(entry: URL): DiskPool {
  return new ThreadPool({ entry, role: 'disk', size: MAX_DISK_THREADS, growAfterMs: LONG_WAIT_MS });
}

interface KnownFolder {
  syncs: Batcher<void>;
  /** Resolves once the folder's own name is on disk. */
  named?: Promise<unknown>;
}

/** A crawl's folder on this machine. It is made when there is something to write. */
export class FolderStore implements BlobStore {
  readonly location: string;
  readonly #root: string;
  readonly #pool: DiskPool;
  readonly #folders = new LRUCache<string, KnownFolder>({ max: MAX_KNOWN_FOLDERS });
  #puts = 0;

  constructor(root: string, pool: DiskPool) {
    this.location = root;
    this.#root = resolve(root);
    this.#pool = pool;
  }

  async put(key: string, content: BlobContent): Promise<void> {
    const path = this.#pathOf(key);
    if (++this.#puts <= PUTS_WITHOUT_THREAD && !isPuttingWithoutThread) return this.#putWithoutThread(path, content);
    await this.#withDraft((draft) =>
      typeof content === 'function'
        ? replaceFile(path, draft, content)
        : this.#run({ kind: 'replace', path, draft, content }),
    );
    await this.#syncName(path);
  }

  async create(key: string, chunks: Uint8Array[]): Promise<boolean> {
    const path = this.#pathOf(key);
    const isNew = await this.#run({ kind: 'create', path, chunks });
    if (isNew) await this.#syncName(path);
    return isNew;
  }

  async append(key: string, chunks: Uint8Array[]): Promise<void> {
    await this.#run({ kind: 'append', path: this.#pathOf(key), chunks });
  }

  async read(key: string, range?: ByteRange): Promise<Buffer | undefined> {
    const path = this.#pathOf(key);
    try {
      const part = range && { start: range.offset, end: range.offset + range.length - 1 };
      return Buffer.concat(await createReadStream(path, part).toArray());
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw cannotRead(path, error);
    }
  }

  async *list(folder: string): AsyncGenerator<string> {
    const path = folder === '' ? this.#root : this.#pathOf(folder);
    const prefix = folder && `${folder}/`;
    const entries = await opendir(path).catch((error: unknown) => {
      if (codeOf(error) !== 'ENOENT') throw cannotRead(path, error);
      return [];
    });
    for await (const entry of entries) {
      if (entry.isDirectory()) yield* this.list(prefix + entry.name);
      else yield prefix + entry.name;
    }
  }

  async remove(keys: Iterable<string> | AsyncIterable<string>): Promise<void> {
    for await (const key of keys) {
      const path = this.#pathOf(key);
      await rm(path, { force: true }).catch((error: unknown) => {
        throw cannotWrite(path, error);
      });
    }
  }

  /** Drafts do no harm, so one that cannot be removed is left for the next sweep. */
  async sweep(): Promise<void> {
    await this.remove(this.list(DRAFTS))
      .then(() => rmdir(join(this.#root, DRAFTS)))
      .catch(() => {});
  }

  #pathOf(key: string): string {
    if (!isBlobKey(key)) throw new TrawlError(`"${key}" is not the name of a file in ${this.location}.`);
    return join(this.#root, key);
  }

  async #putWithoutThread(path: string, content: BlobContent): Promise<void> {
    isPuttingWithoutThread = true;
    try {
      await this.#withDraft((draft) => replaceFile(path, draft, content));
      for (let named = path; named !== this.#root; named = dirname(named)) await syncFolder(dirname(named));
    } finally {
      isPuttingWithoutThread = false;
    }
  }

  async #withDraft(write: (draft: string) => Promise<unknown>): Promise<void> {
    for (let drafts = 1; ; drafts++) {
      try {
        await write(join(this.#root, DRAFTS, `${randomUUID()}.tmp`));
        return;
      } catch (error) {
        const wasSwept = error instanceof Error && codeOf(error.cause) === 'ENOENT';
        if (!wasSwept || drafts === MAX_DRAFTS) throw error;
      }
    }
  }

  /** A new file survives a power cut only once its folder is synced too, and likewise a new folder. */
  async #syncName(path: string): Promise<void> {
    const parent = dirname(path);
    const folder = this.#folders.get(parent) ?? {
      syncs: new Batcher<void>(async () => void (await this.#run({ kind: 'sync-folder', path: parent }))),
    };
    this.#folders.set(parent, folder);
    if (parent !== this.#root) folder.named ??= this.#syncName(parent);
    try {
      await Promise.all([folder.syncs.add(), folder.named]);
    } catch (error) {
      this.#folders.delete(parent);
      throw error;
    }
  }

  async #run(request: DiskRequest): Promise<boolean> {
    try {
      return await waitOutShortage(() => this.#pool.run(this, (thread) => thread.call(request)));
    } catch (error) {
      throw cannotWrite(request.path, error);
    }
  }
}

async function replaceFile(path: string, draft: string, content: BlobContent): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await mkdir(dirname(draft), { recursive: true });
    await waitOutShortage(() => writeFile(draft, typeof content === 'function' ? content() : content, { flush: true }));
    renameOver(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw cannotWrite(path, error);
  }
}

async function syncFolder(path: string): Promise<void> {
  try {
    const folder = await waitOutShortage(() => open(path, 'r'));
    await folder.sync().finally(() => folder.close());
  } catch (error) {
    if (!cannotSyncFolders(error)) throw cannotWrite(path, error);
  }
}

function cannotRead(path: string, error: unknown): TrawlError {
  return new TrawlError(`Cannot read ${path} (${fileFault(error)}). Mend that, then run the command again.`);
}
