import type { LogRead, VisitLog } from '@trawl/core';
import type { ShardKeys } from './shard-keys.ts';

export function redisVisitLog(keys: ShardKeys): VisitLog {
  return {
    async read(from: number, most: number): Promise<LogRead> {
      type Reply = [Buffer, Buffer[], number, number, Buffer];
      const named = { from, most };
      const [previous, batches, length, trimmed, folder] = await keys.run<Reply>('readVisits', named, [], 'binary');
      return { previousId: previous.toString(), batches, length, trimmed, trimmedTo: folder.toString() };
    },

    async trim(count: number, lastId: string, folder: string): Promise<void> {
      await keys.run('trimVisits', { count, lastId, folder });
    },
  };
}
