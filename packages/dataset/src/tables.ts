// Moves JSONL between a local file and a table of parts.
import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { promisify } from 'node:util';
import { crc32, gunzip, gzip } from 'node:zlib';
import { type BlobStore, type Part, TrawlError } from '@trawl/core';
import { PARTS_FOLDER, partNumber, shardPartNumber, TABLES_FOLDER } from './layout.ts';
import { writePieces } from './local-files.ts';
import type { Table } from './manifest.ts';

export const PART_BYTES = 16 * 1024 * 1024;
const NEWLINE = 0x0a;

/** The manifest names a part that cannot be read. A reader may only have been overtaken by a writer. */
export class MissingPartError extends TrawlError {}

/** `pages` is the current round's lines, whose parts have a folder of their own. */
function prefixOf(table: string): string {
  return table === 'pages' ? `${PARTS_FOLDER}/part` : `${TABLES_FOLDER}/${table}`;
}

export function storePart(blobs: BlobStore, table: string, lines: Buffer, index = 0): Promise<Part> {
  return storeNumbered(blobs, table, lines, partNumber(index));
}

/** `batches` is how many of the shard's batches are written once this part is. */
export function storeShardPart(
  blobs: BlobStore,
  table: string,
  lines: Buffer,
  shard: number,
  batches: number,
): Promise<Part> {
  return storeNumbered(blobs, table, lines, shardPartNumber(shard, batches));
}

async function storeNumbered(blobs: BlobStore, table: string, lines: Buffer, number: string): Promise<Part> {
  const file = `${prefixOf(table)}-${number}-${randomBytes(4).toString('hex')}.jsonl.gz`;
  await blobs.put(file, await promisify(gzip)(lines, { level: table === 'patch' ? 6 : 3 }));
  let count = 0;
  for (let at = lines.indexOf(NEWLINE); at >= 0; at = lines.indexOf(NEWLINE, at + 1)) count++;
  return { file, lines: count, bytes: lines.length, crc32: crc32(lines) };
}

/** Stores a file's lines, and gives nothing for a file that is empty or missing. */
export async function storeTable(blobs: BlobStore, table: string, path: string): Promise<Table | undefined> {
  const parts: Table = [];
  for await (const lines of runsOfLines(path, 0, statSync(path, { throwIfNoEntry: false })?.size ?? 0)) {
    parts.push(await storePart(blobs, table, lines, parts.length));
  }
  return parts.length === 0 ? undefined : parts;
}

export async function storeValue(blobs: BlobStore, table: string, value: object): Promise<Table> {
  return [await storePart(blobs, table, Buffer.from(`${JSON.stringify(value)}\n`))];
}

/** Runs of whole lines, each of about `PART_BYTES`. They share one buffer, so each is overwritten by the next. */
export async function* runsOfLines(path: string, start: number, end: number): AsyncGenerator<Buffer> {
  if (start >= end) return;
  const file = await open(path);
  try {
    let buffer = Buffer.allocUnsafe(Math.min(end - start, PART_BYTES));
    for (let at = start; at < end; ) {
      const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, end - at), at);
      const length = buffer.subarray(0, bytesRead).lastIndexOf(NEWLINE) + 1;
      if (length > 0) yield buffer.subarray(0, length);
      // One line is longer than the buffer.
      else if (bytesRead === buffer.length && at + bytesRead < end) buffer = Buffer.allocUnsafe(2 * buffer.length);
      else throw new TrawlError(`${path} was changed by another program. Run the command again.`);
      at += length;
    }
  } finally {
    await file.close();
  }
}

export async function readPart(blobs: BlobStore, part: Part): Promise<Buffer> {
  const stored = await blobs.read(part.file);
  const lines = stored && (await promisify(gunzip)(stored, { maxOutputLength: part.bytes }).catch(() => undefined));
  if (lines?.length === part.bytes && crc32(lines) === part.crc32) return lines;
  throw new MissingPartError(
    `${blobs.location}/${part.file} is missing or damaged. Restore it, or start the crawl over with --fresh.`,
  );
}

export async function* readTable(blobs: BlobStore, table: Table = []): AsyncGenerator<Buffer> {
  for (const part of table) yield await readPart(blobs, part);
}

export async function* valuesOf<T>(blobs: BlobStore, table: Table | undefined): AsyncGenerator<T> {
  for await (const lines of readTable(blobs, table)) {
    for (const line of lines.toString().split('\n')) if (line !== '') yield JSON.parse(line);
  }
}

export async function readValue<T>(blobs: BlobStore, table: Table | undefined): Promise<T | undefined> {
  for await (const value of valuesOf<T>(blobs, table)) return value;
  return undefined;
}

export function fetchTable(blobs: BlobStore, table: Table | undefined, path: string): Promise<void> {
  return writePieces(path, readTable(blobs, table));
}
