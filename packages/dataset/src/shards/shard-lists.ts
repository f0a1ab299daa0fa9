// A shard's list is a copy, in the output, of the segments in its log. With the lists, a crawl that no coordinator has
// followed can be read whole without its store. The log stays the truth, so a list that is behind loses nothing.
import { join } from 'node:path';
import { type BlobStore, NewerFormatError, type Segment, type Segments, type Withdrawals } from '@trawl/core';
import { positionsOf, START } from '../collect/cursor.ts';
import { removeWithdrawn, takeWithdrawals } from '../collect/withdrawals.ts';
import {
  isOwnFile,
  PAGES_FILE,
  PARTS_FOLDER,
  SHARD_LISTS_FOLDER,
  shardListFile,
  shardOfListFile,
  shardPartEndOf,
  TABLES_FOLDER,
} from '../layout.ts';
import { makeFolder } from '../local-files.ts';
import { isFirstRound, type Manifest } from '../manifest.ts';
import { fetchTable } from '../tables.ts';

const LIST_VERSION = 1;

interface ShardList {
  version: number;
  crawl: string;
  segments: Segment[];
}

async function readList(blobs: BlobStore, file: string): Promise<Partial<ShardList>> {
  const list: Partial<ShardList> = JSON.parse((await blobs.read(file))?.toString() ?? '{}');
  if (Number(list.version) > LIST_VERSION)
    throw new NewerFormatError(`${blobs.location}/${file} is newer. Upgrade trawl.`);
  return list;
}

/**
 * Makes a shard's list end where its log's segments do. It looks at the log again after each write, since a slow write
 * may have replaced a rival's newer list.
 */
export async function updateShardList(
  blobs: BlobStore,
  { crawl, shard, log }: { crawl: string; shard: number; log: Segments },
  { mayBeCurrent = false } = {},
): Promise<void> {
  const file = shardListFile(shard);
  let segments = await log.list();
  let listed = mayBeCurrent && segments.length > 0 ? (await readList(blobs, file)).segments : undefined;
  while (segments.length > 0 && JSON.stringify(segments.at(-1)) !== JSON.stringify(listed?.at(-1))) {
    await blobs.put(file, `${JSON.stringify({ version: LIST_VERSION, crawl, segments })}\n`);
    listed = segments;
    segments = await log.list();
  }
}

/** For each list, the segments that follow on from what the manifest has of the latest round. */
async function* segmentsBeyond(blobs: BlobStore, manifest: Manifest): AsyncGenerator<[file: string, Segment[]]> {
  const { crawl, cursor } = manifest.open ?? manifest;
  const files: string[] = [];
  for await (const file of blobs.list(SHARD_LISTS_FOLDER)) if (isOwnFile(file)) files.push(file);
  const positions = positionsOf(files.length === 0 ? undefined : cursor);
  for (const file of files.sort()) {
    const list = await readList(blobs, file);
    const { batches, lastId } = positions.get(shardOfListFile(file)) ?? START;
    const segments = (list.crawl === crawl && cursor !== '' && list.segments) || [];
    const next = segments.findIndex(({ from, previousId }) => from === batches && previousId === lastId);
    yield [file, next < 0 ? [] : segments.slice(next)];
  }
}

/** What the shards' writers have added to the latest round since a coordinator last collected it. */
export async function uncollectedSegments(blobs: BlobStore, manifest: Manifest): Promise<Segment[]> {
  const all: Segment[][] = [];
  for await (const [, segments] of segmentsBeyond(blobs, manifest)) all.push(segments);
  return all.flat();
}

/**
 * Writes a first round's pages.jsonl into `folder`, from the manifest's parts and those that its shards have written
 * since. Gives false, and writes nothing, if the manifest has them all.
 */
export async function fetchWithShardParts(blobs: BlobStore, manifest: Manifest, folder: string): Promise<boolean> {
  const segments = isFirstRound(manifest) ? await uncollectedSegments(blobs, manifest) : [];
  if (segments.length === 0) return false;
  makeFolder(folder);
  const parts = [...manifest.parts, ...segments.flatMap(({ part }) => part ?? [])];
  await fetchTable(blobs, parts, join(folder, PAGES_FILE));
  const withdrawals: Withdrawals = new Map();
  for (const segment of segments)
    if (segment.withdrawals) takeWithdrawals(Buffer.from(segment.withdrawals), withdrawals);
  if (withdrawals.size > 0) await removeWithdrawn(folder, withdrawals);
  return true;
}

/** Deletes the lists that say nothing more than the manifest. */
export async function removeSpentLists(blobs: BlobStore, manifest: Manifest): Promise<void> {
  const spent: string[] = [];
  for await (const [file, segments] of segmentsBeyond(blobs, manifest)) if (segments.length === 0) spent.push(file);
  await blobs.remove(spent);
}

export const folderOfShardParts = (manifest: Manifest): string =>
  isFirstRound(manifest) ? PARTS_FOLDER : TABLES_FOLDER;

/**
 * A test of whether a file that the manifest does not name is a part that it may yet take from a shard. That holds for a
 * round that has ended too, since `retry` may have started it again on another machine.
 */
export function mayBeTaken(manifest: Manifest): (file: string) => boolean {
  const positions = positionsOf((manifest.open ?? manifest).cursor);
  const folder = folderOfShardParts(manifest);
  return (file) => {
    const end = file.startsWith(`${folder}/`) ? shardPartEndOf(file) : undefined;
    return end !== undefined && end.batches > (positions.get(end.shard) ?? START).batches;
  };
}
