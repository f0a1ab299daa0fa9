import { dirname, join, resolve } from 'node:path';
import { cannotWrite } from '@trawl/core';
import { LRUCache } from 'lru-cache';
import { ThreadPool } from '../threads/pool.ts';
import { waitOutShortage } from '../threads/shortage.ts';
import { Batcher } from './batcher.ts';
import type { BlobStore } from './blob-store.ts';
import type { DiskRequest } from './disk-thread.ts';

const MAX_DISK_THREADS = 8;
/** A quick disk is served by one thread. */
const SLOW_WRITE_MS = 20;
const MAX_KNOWN_FOLDERS = 1000;

export type DiskPool = ThreadPool<DiskRequest, boolean>;

/** Files are written on threads of their own, since four slow syncs would fill libuv's pool and stop DNS and the store. */
export function createDiskPool(entry: URL): DiskPool {
  return new ThreadPool({ entry, role: 'disk', size: MAX_DISK_THREADS, growAfterMs: SLOW_WRITE_MS });
}

interface KnownFolder {
  syncs: Batcher<void>;
  /** Resolves once the folder's own name is on disk. */
  named?: Promise<unknown>;
}

/** A crawl's folder on this machine. It is made when there is something to write. */
export class FolderStore implements BlobStore {
  readonly #root: string;
  readonly #pool: DiskPool;
  readonly #folders = new LRUCache<string, KnownFolder>({ max: MAX_KNOWN_FOLDERS });

  constructor(root: string, pool: DiskPool) {
    this.#root = resolve(root);
    this.#pool = pool;
  }

  async put(key: string, text: string): Promise<void> {
    const path = join(this.#root, key);
    await this.#run({ kind: 'replace', path, text });
    await this.#syncName(path);
  }

  async create(key: string, chunks: Uint8Array[]): Promise<boolean> {
    const path = join(this.#root, key);
    const isNew = await this.#run({ kind: 'create', path, chunks });
    if (isNew) await this.#syncName(path);
    return isNew;
  }

  async append(key: string, chunks: Uint8Array[]): Promise<void> {
    await this.#run({ kind: 'append', path: join(this.#root, key), chunks });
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
