// A shard's list is a copy, in the output, of the segments in its log. With the lists, a crawl that no coordinator has
// followed can be read whole without its store. The log stays the truth, so a list that is behind loses nothing.
import { type BlobStore, NewerFormatError, type Part, type Segment } from '@trawl/core';
import { positionsOf, START } from '../collect/cursor.ts';
import { isOwnFile, SHARD_LISTS_FOLDER, shardListFile, shardOfListFile, shardPartEndOf } from '../layout.ts';
import { type Collected, isFirstRound, type Manifest } from '../manifest.ts';

const LIST_VERSION = 1;

interface ShardList {
  crawl: string;
  segments: Segment[];
}

export function storeShardList(blobs: BlobStore, shard: number, list: ShardList): Promise<void> {
  return blobs.put(shardListFile(shard), `${JSON.stringify({ version: LIST_VERSION, ...list })}\n`);
}

/** The round that writers may be adding to. */
function growingIn(manifest: Manifest): Collected | undefined {
  return manifest.open ?? (isFirstRound(manifest) ? manifest : undefined);
}

/** For each list, the segments that follow on from what the manifest has. */
async function* segmentsBeyond(blobs: BlobStore, growing?: Collected): AsyncGenerator<[file: string, Segment[]]> {
  const files: string[] = [];
  for await (const file of blobs.list(SHARD_LISTS_FOLDER)) if (isOwnFile(file)) files.push(file);
  const positions = positionsOf(files.length === 0 ? undefined : growing?.cursor);
  for (const file of files.sort()) {
    const list: ShardList & { version: number } = JSON.parse((await blobs.read(file))?.toString() ?? '{}');
    if (list.version > LIST_VERSION) throw new NewerFormatError(`${blobs.location}/${file} is newer. Upgrade trawl.`);
    const { batches, lastId } = positions.get(shardOfListFile(file)) ?? START;
    const segments = growing !== undefined && list.crawl === growing.crawl ? list.segments : [];
    const next = segments.findIndex(({ from, previousId }) => from === batches && previousId === lastId);
    yield [file, next < 0 ? [] : segments.slice(next)];
  }
}

/** The manifest of a first round, with the parts that its shards have written since. No collector can go on from it. */
export async function withShardParts(blobs: BlobStore, manifest: Manifest): Promise<Manifest> {
  if (!isFirstRound(manifest) || manifest.cursor === '') return manifest;
  const parts: Part[] = [];
  for await (const [, segments] of segmentsBeyond(blobs, manifest)) {
    for (const { part } of segments) {
      // The lines after a withdrawal would repeat those that it takes back.
      if (part === undefined) break;
      parts.push(part);
    }
  }
  return parts.length === 0 ? manifest : { ...manifest, parts: [...manifest.parts, ...parts], cursor: '' };
}

/** Deletes the lists that say nothing more than the manifest. */
export async function removeSpentLists(blobs: BlobStore, manifest: Manifest): Promise<void> {
  const spent: string[] = [];
  for await (const [file, segments] of segmentsBeyond(blobs, growingIn(manifest)))
    if (segments.length === 0) spent.push(file);
  await blobs.remove(spent);
}

/** A test of whether a file that the manifest does not name is a part that it may yet take from a shard. */
export function mayBeTaken(manifest: Manifest): (file: string) => boolean {
  const growing = growingIn(manifest);
  const positions = positionsOf(growing?.cursor);
  return (file) => {
    const end = growing && shardPartEndOf(file);
    return end !== undefined && end.batches > (positions.get(end.shard) ?? START).batches;
  };
}
