// What must go from pages.jsonl when a shard has gone back in time, or the file was damaged.
import { type StoredCrawl, TrawlError } from '@trawl/core';
import { type Checkpoint, START } from './cursor.ts';
import type { ByteRange } from './splice.ts';

export interface Cut {
  /** The file stays as it is up to here, and then has the `moved` ranges. */
  cutAt: number;
  moved: ByteRange[];
  checkpoints: Checkpoint[];
}

/** Of `all` checkpoints, `inFile` are the first ones, which the file bears out. */
export async function planCut(crawl: StoredCrawl, all: readonly Checkpoint[], inFile: Checkpoint[]): Promise<Cut> {
  let kept = await stillInStore(crawl, inFile);
  if (all.some((checkpoint) => checkpoint.isOldest && !kept.has(checkpoint))) kept = await stillInStore(crawl, []);

  const firstLost = all.findIndex((checkpoint) => !kept.has(checkpoint));
  const checkpoints = firstLost < 0 ? [...all] : all.slice(0, firstLost);
  const cutAt = checkpoints.at(-1)?.bytes ?? 0;
  const moved: ByteRange[] = [];
  for (let at = checkpoints.length + 1; at < all.length; at++) {
    const [before, checkpoint] = [all[at - 1] as Checkpoint, all[at] as Checkpoint];
    if (!kept.has(checkpoint)) continue;
    moved.push({ start: before.bytes, end: checkpoint.bytes });
    checkpoints.push({ ...checkpoint, bytes: (checkpoints.at(-1)?.bytes ?? 0) + checkpoint.bytes - before.bytes });
  }
  return { cutAt, moved, checkpoints };
}

/** Of each shard's checkpoints, those up to the newest that its log still has. */
async function stillInStore(crawl: StoredCrawl, checkpoints: Checkpoint[]): Promise<Set<Checkpoint>> {
  const byShard = crawl.shards.map(async ({ visits }, shard) => {
    const own = checkpoints.filter((checkpoint) => (checkpoint.shard ?? 0) === shard);
    for (;;) {
      const { batches, lastId, hasGaps } = own.at(-1) ?? START;
      const { previousId, trimmed, trimmedTo } = await visits.read(batches, 0);
      if (batches < trimmed) throw trimmedAway(crawl, trimmedTo);
      if (previousId === lastId && !hasGaps) return own;
      own.pop();
    }
  });
  return new Set((await Promise.all(byShard)).flat());
}

export function trimmedAway({ name }: StoredCrawl, folder: string): TrawlError {
  return new TrawlError(
    `The only copy of the results of "${name}" is in ${folder}, since Redis has freed them. If that is the crawl's output, give --output. If not, run the command there, or copy that folder here, whole.`,
  );
}
