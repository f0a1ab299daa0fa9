import { constants } from 'node:fs';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { type BlobStore, cannotWrite, type Part } from '@trawl/core';
import type { Dataset } from '../dataset.ts';
import { INDEX_FOLDER, PAGES_FILE } from '../layout.ts';
import { bytesIn, type Collected, type Table } from '../manifest.ts';
import { readPart, runsOfLines, storePart } from '../tables.ts';
import type { Copy } from './collector.ts';
import { packCursor, restoreCursor } from './cursor.ts';
import { writeAt } from './splice.ts';

/** A part of this size is never written again. */
const FULL_PART_BYTES = 4 * 1024 * 1024;
/** A last part below this size always takes the new lines. */
const TINY_PART_BYTES = 64 * 1024;

/** Keeps the lines that a collector writes in the dataset too, so that any machine can go on from them. */
export class Mirror implements Copy {
  readonly #dataset: Dataset;
  readonly #folder: string;
  /** The lines are those of `manifest.open`, and not of the first round. */
  readonly #isOpenRound: boolean;
  /** How much of pages.jsonl has stayed as it was when the manifest was written. */
  #unchangedBytes: number;
  /** Parts that shards' writers have stored and the manifest lacks, each with where its lines are in pages.jsonl. */
  #written: { part: Part; offset: number }[] = [];

  /** Brings `folder` to the state that the dataset holds. */
  static async open(dataset: Dataset, folder: string): Promise<Mirror> {
    const mirror = new Mirror(dataset, folder);
    await restoreLines(dataset.blobs, mirror.#stored, folder);
    return mirror;
  }

  private constructor(dataset: Dataset, folder: string) {
    this.#dataset = dataset;
    this.#folder = folder;
    this.#isOpenRound = dataset.manifest.open !== undefined;
    this.#unchangedBytes = bytesIn(this.#stored.parts);
  }

  get #stored(): Collected {
    const { manifest } = this.#dataset;
    return (this.#isOpenRound && manifest.open) || manifest;
  }

  cutTo(bytes: number): void {
    this.#unchangedBytes = Math.min(this.#unchangedBytes, bytes);
    this.#written = this.#written.filter(({ part, offset }) => offset + part.bytes <= bytes);
  }

  adopt(part: Part, offset: number): void {
    this.#written.push({ part, offset });
  }

  /** Stores pages.jsonl up to `bytes`, with the cursor. Neither may change until this resolves. */
  async store(bytes: number): Promise<void> {
    const before = this.#stored;
    const cursor = packCursor(this.#folder);
    this.cutTo(bytes);
    const isSame = this.#unchangedBytes === bytes && bytesIn(before.parts) === bytes;
    if (isSame && cursor === before.cursor) return;

    const parts = isSame ? [...before.parts] : this.#partsToKeep(bytes);
    let end = bytesIn(parts);
    for (const { part, offset } of [...this.#written, { part: undefined, offset: bytes }]) {
      for await (const lines of runsOfLines(join(this.#folder, PAGES_FILE), end, offset)) {
        parts.push(await storePart(this.#dataset.blobs, this.#isOpenRound ? 'answers' : 'pages', lines, parts.length));
      }
      if (part !== undefined) parts.push(part);
      end = offset + (part?.bytes ?? 0);
    }
    const collected = { crawl: before.crawl, parts, cursor };
    await this.#dataset.commit(this.#isOpenRound ? { open: collected } : collected);
    this.#unchangedBytes = bytes;
    this.#written = [];
  }

  /**
   * Small parts are merged so that a slow crawl leaves few files. A part is merged only with at least as many new bytes,
   * so a line is written a few times in all, and not at every call. A versioned bucket keeps each copy.
   */
  #partsToKeep(bytes: number): Table {
    const parts: Table = [];
    let end = 0;
    for (const part of this.#stored.parts) {
      end += part.bytes;
      if (end <= this.#unchangedBytes) parts.push(part);
    }
    if (this.#written.length > 0) return parts;
    for (let last = parts.at(-1); last !== undefined && last.bytes < FULL_PART_BYTES; last = parts.at(-1)) {
      if (last.bytes > Math.max(TINY_PART_BYTES, bytes - bytesIn(parts))) break;
      parts.pop();
    }
    return parts;
  }
}

/**
 * Makes the folder's pages.jsonl begin with the stored lines, and lets a collector go on from their end. It fetches only
 * the parts that the folder lacks.
 */
export async function restoreLines(blobs: BlobStore, stored: Collected, folder: string): Promise<void> {
  // Nothing has been stored yet, and the folder may hold the only copy.
  if (stored.cursor === undefined) return;
  const path = join(folder, PAGES_FILE);
  let file: FileHandle | undefined;
  try {
    // Not for appending, since Windows cannot truncate such a file.
    file = await open(path, constants.O_RDWR | constants.O_CREAT);
    let offset = 0;
    for (const part of stored.parts) {
      if (!(await holds(file, offset, part))) {
        const lines = await readPart(blobs, part);
        await rm(join(folder, INDEX_FOLDER), { recursive: true, force: true });
        await file.truncate(offset);
        writeAt(file.fd, lines, offset);
      }
      offset += part.bytes;
    }
  } catch (error) {
    throw cannotWrite(path, error);
  } finally {
    await file?.close();
  }
  restoreCursor(stored, folder);
}

async function holds(file: FileHandle, offset: number, part: Part): Promise<boolean> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(part.bytes), 0, part.bytes, offset);
  return bytesRead === part.bytes && crc32(buffer) === part.crc32;
}
