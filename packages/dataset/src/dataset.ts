import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type BlobStore, type Log, TrawlError } from '@trawl/core';
import {
  isOwnFile,
  MANIFEST,
  PARTS_FOLDER,
  SCRATCH_FOLDER,
  STAGED_FOLDER,
  TABLES_FOLDER,
  TEXTS_FOLDER,
} from './layout.ts';
import { filesIn, type Manifest, type Round, readManifest, type Table, textOf } from './manifest.ts';
import { TextSet } from './scratch/key-table.ts';
import { PageCache } from './scratch/paged-array.ts';
import { mayBeTaken, removeSpentLists } from './shards/shard-lists.ts';
import { fetchTable, valuesOf } from './tables.ts';

/** Where a crawl's results are. */
export interface Place {
  /** `OUTPUT/NAME`, or without an output `DIR/NAME`. It holds the manifest, and all that the manifest names. */
  blobs: BlobStore;
  /** `DIR/NAME`. It shows the current round as plain files. */
  folder: string;
  /** `blobs` is not `folder`, which is then only a cache. */
  isRemote: boolean;
  log: Log;
}

/** A crawl's results, as the one process that may write them sees them. It holds the folder's lock. */
export class Dataset {
  readonly place: Place;
  #manifest: Manifest;

  /** `manifest` is the one that is stored. */
  constructor(place: Place, manifest: Manifest) {
    this.place = place;
    this.#manifest = manifest;
  }

  static async create(place: Place, manifest: Manifest): Promise<Dataset> {
    await place.blobs.put(MANIFEST, textOf(manifest));
    return new Dataset(place, manifest);
  }

  get manifest(): Manifest {
    return this.#manifest;
  }

  get blobs(): BlobStore {
    return this.place.blobs;
  }

  /** The last round that has ended. */
  get current(): Round | undefined {
    return this.#manifest.rounds.at(-1);
  }

  /** A local path for work that no later run needs. */
  scratch(...path: string[]): string {
    return join(this.place.folder, SCRATCH_FOLDER, ...path);
  }

  clearScratch(): void {
    rmSync(this.scratch(), { recursive: true, force: true });
  }

  /** Copies a table into a scratch file, and gives its path. */
  async fetch(table: Table | undefined, name: string): Promise<string> {
    await fetchTable(this.blobs, table, this.scratch(name));
    return this.scratch(name);
  }

  /** Replaces the manifest, and then deletes the parts that only the old one named. */
  async commit(changes: Partial<Manifest>): Promise<void> {
    const before = this.#manifest;
    const after = { ...before, ...changes };
    // The folder's lock cannot keep out a coordinator on another machine, so this one gives way to it.
    const stored = await readManifest(this.blobs);
    if (stored === undefined || textOf(stored) !== textOf(before)) {
      throw new TrawlError(
        `Another trawl is writing ${this.blobs.location}, or it was emptied. Let one coordinator run at a time, and run the command again.`,
      );
    }
    await this.blobs.put(MANIFEST, textOf(after));
    this.#manifest = after;
    const kept = filesIn(after);
    await this.blobs.remove([...filesIn(before)].filter((file) => !kept.has(file) && isOwnFile(file)));
  }

  /** Deletes the files that no kept round needs, such as those that a kill left. */
  async collectGarbage(): Promise<void> {
    const { open, unpublished } = this.#manifest;
    const named = filesIn(this.#manifest);
    const isPending = mayBeTaken(this.#manifest);
    for (const folder of [PARTS_FOLDER, TABLES_FOLDER])
      await removeOwnFiles(this.blobs, folder, (key) => !named.has(key) && !isPending(key));
    await removeSpentLists(this.blobs, this.#manifest);
    // Workers store an open round's files before any line names them.
    if (open === undefined && unpublished === undefined) {
      await this.#removeUnneededTexts();
      const mayBeAccepted = this.current?.tables.answers !== undefined;
      await removeOwnFiles(this.blobs, STAGED_FOLDER, (key) => !(mayBeAccepted && key.endsWith('.png')));
    }
    await this.blobs.sweep?.();
  }

  async #removeUnneededTexts(): Promise<void> {
    const cache = new PageCache(this.place.folder);
    try {
      const needed = new TextSet(cache);
      for (const { tables } of this.#manifest.rounds) {
        for await (const hash of valuesOf<string>(this.blobs, tables.texts)) needed.add(`${TEXTS_FOLDER}/${hash}.md`);
      }
      await removeOwnFiles(this.blobs, TEXTS_FOLDER, (key) => !needed.has(key));
    } finally {
      cache.close();
    }
  }
}

/** Deletes those of a folder's files that have one of trawl's names, and leaves any other. */
export function removeOwnFiles(blobs: BlobStore, folder: string, isGarbage = (_: string) => true): Promise<void> {
  async function* garbage(): AsyncGenerator<string> {
    for await (const key of blobs.list(folder)) if (isOwnFile(key) && isGarbage(key)) yield key;
  }
  return blobs.remove(garbage());
}
