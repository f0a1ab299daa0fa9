import { closeSync, fstatSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { cannotWrite, type Withdrawals, withdrawalsIn } from '@trawl/core';
import { PAGES_FILE } from '../layout.ts';
import { PagesFile } from '../pages-file.ts';
import type { Checkpoint } from './cursor.ts';
import { type ByteRange, removeTail, restoreTail, saveTail } from './splice.ts';

const URL_AT = '{"url":'.length;

/** Adds a batch's withdrawals to `all`. Gives false for a batch that holds lines. */
export function takeWithdrawals(batch: Buffer, all: Withdrawals): boolean {
  const withdrawn = withdrawalsIn(batch);
  for (const [url, retried] of withdrawn ?? []) all.set(url, Math.max(retried, all.get(url) ?? 0));
  return withdrawn !== undefined;
}

/** Takes the withdrawn lines out of a pages.jsonl that has no cursor. */
export async function removeWithdrawn(folder: string, withdrawals: Withdrawals): Promise<void> {
  const ranges = await findWithdrawn(folder, withdrawals);
  if (ranges[0] === undefined) return;
  const file = openSync(join(folder, PAGES_FILE), 'r+');
  try {
    saveTail(folder, file, rangesBetween(ranges, fstatSync(file).size));
    restoreTail(folder, file, ranges[0].start);
    removeTail(folder);
  } catch (error) {
    throw cannotWrite(folder, error);
  } finally {
    closeSync(file);
  }
}

/** Where the lines that `trawl retry` took back are in pages.jsonl, in order. */
export async function findWithdrawn(folder: string, withdrawals: Withdrawals): Promise<ByteRange[]> {
  const byJson = new Map([...withdrawals].map(([url, retried]) => [JSON.stringify(url), retried]));
  const ranges: ByteRange[] = [];
  await PagesFile.read(folder, (pages) =>
    pages.forEachLine((line, offset) => {
      // A URL holds no quote, and is the first thing on its line.
      const retried = byJson.get(line.toString('utf8', URL_AT, line.indexOf('"', URL_AT + 1) + 1));
      if (retried === undefined || (pages.head(line, offset).visit.retried ?? 0) > retried) return;
      ranges.push({ start: offset, end: offset + line.length + 1 });
    }),
  );
  return ranges;
}

/** What is left of a file of `size` bytes after the first of `removed`. */
export function rangesBetween(removed: ByteRange[], size: number): ByteRange[] {
  return removed.map(({ end }, index) => ({ start: end, end: removed[index + 1]?.start ?? size }));
}

/**
 * The checkpoints of a file without `removed`. One that now lacks a line of its shard holds only together with the
 * withdrawal, which is in that shard's newest checkpoint, so it is marked as no place to go back to.
 */
export function withoutRanges(checkpoints: Checkpoint[], removed: ByteRange[]): Checkpoint[] {
  const newest = new Map(checkpoints.map((checkpoint) => [checkpoint.shard, checkpoint]));
  const shardsWithGaps = new Set<Checkpoint['shard']>();
  let next = 0;
  let removedBytes = 0;
  return checkpoints.map((checkpoint) => {
    for (let range = removed[next]; range !== undefined && range.end <= checkpoint.bytes; range = removed[++next]) {
      removedBytes += range.end - range.start;
      // The oldest checkpoints stand for lines of every shard.
      for (const shard of checkpoint.isOldest ? newest.keys() : [checkpoint.shard]) shardsWithGaps.add(shard);
    }
    const moved = { ...checkpoint, bytes: checkpoint.bytes - removedBytes };
    const hasGaps = shardsWithGaps.has(checkpoint.shard) && newest.get(checkpoint.shard) !== checkpoint;
    return hasGaps ? { ...moved, hasGaps } : moved;
  });
}
