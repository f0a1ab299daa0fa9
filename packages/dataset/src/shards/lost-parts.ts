import type { StoredCrawl } from '@trawl/core';
import type { Dataset } from '../dataset.ts';
import { isOwnFile, shardPartEndOf } from '../layout.ts';
import { filesIn } from '../manifest.ts';
import { folderOfShardParts, mayBeTaken, uncollectedSegments } from './shard-lists.ts';

/**
 * Deletes the parts of batches that a shard lost in a failover, whose pages have been fetched again. Such a part may end
 * beyond all that the manifest has, and then only the log can tell it from one that a writer is about to add.
 */
export async function removeLostParts({ shards }: StoredCrawl, { blobs, manifest }: Dataset): Promise<void> {
  const named = filesIn(manifest);
  const isPending = mayBeTaken(manifest);
  const pending: string[] = [];
  for await (const file of blobs.list(folderOfShardParts(manifest))) {
    if (isOwnFile(file) && !named.has(file) && isPending(file)) pending.push(file);
  }
  if (pending.length === 0) return;

  // The logs are read after the listing, so each listed part's batches were in its log before.
  const lengths = await Promise.all(shards.map(async ({ visits }) => (await visits.read(0, 0)).length));
  const listed = new Set((await uncollectedSegments(blobs, manifest)).map(({ part }) => part?.file));
  const isLost = (file: string): boolean => {
    const end = shardPartEndOf(file);
    return end !== undefined && end.batches > (lengths[end.shard] ?? 0) && !listed.has(file);
  };
  await blobs.remove(pending.filter(isLost));
}
