// When the shards' logs are written to the output, and by whom.
import { type Clock, type StoredCrawl, sleep } from '@trawl/core';
import { LogWriter, type WriterOptions } from './log-writer.ts';

const POLL_MS = 1000;
const RIVAL_POLL_MS = 200;
/** Each part costs two PUTs and a row of the manifest, so the time between two small ones grows with the run. */
const MIN_PART_MS = 3000;
const MAX_PART_MS = 300_000;

export interface WritingOptions extends WriterOptions {
  clock: Clock;
}

/**
 * Writes the logs of the shards that `isOwn` picks, until `signal` aborts. Each shard has a loop of its own, so that
 * one that is away holds up no other.
 */
export async function writeLogs(
  crawl: StoredCrawl,
  options: WritingOptions,
  isOwn: (shard: number) => boolean,
  signal: AbortSignal,
): Promise<void> {
  const { clock } = options;
  const startedAt = clock.now();
  async function writeLog(shard: number): Promise<void> {
    const writer = new LogWriter(crawl, shard, options);
    let wroteAt = startedAt;
    while (!signal.aborted) {
      if (!isOwn(shard)) writer.forget();
      else {
        await writer.read();
        const waitMs = Math.min(Math.max((clock.now() - startedAt) / 20, MIN_PART_MS), MAX_PART_MS);
        if ((writer.isFull || clock.now() - wroteAt >= waitMs) && (await writer.write())) {
          wroteAt = clock.now();
          continue;
        }
      }
      await sleep(clock, POLL_MS, signal);
    }
  }
  await Promise.all(crawl.shards.map((_, shard) => writeLog(shard)));
}

/** Returns once all that the logs held is in the output, whoever wrote it. It begins with the shards that `isOwn` picks. */
export async function flushLogs(
  crawl: StoredCrawl,
  options: WritingOptions,
  isOwn: (shard: number) => boolean = () => false,
  signal?: AbortSignal,
): Promise<void> {
  const shards = [...crawl.shards.keys()];
  for (const shard of [...shards.filter(isOwn), ...shards.filter((shard) => !isOwn(shard))]) {
    const writer = new LogWriter(crawl, shard, options);
    for (let goal = await writer.read(); writer.written < goal; goal = Math.min(goal, await writer.read())) {
      if (signal?.aborted) return;
      if (!(await writer.write())) await sleep(options.clock, RIVAL_POLL_MS, signal);
    }
    await writer.updateList({ mayBeCurrent: true });
  }
}
