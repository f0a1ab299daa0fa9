import type { LogRead, Segment, Segments, VisitLog } from '@trawl/core';
import type { ShardKeys } from './shard-keys.ts';

type ReadReply = [
  previousId: Buffer,
  batches: Buffer[],
  segment: Buffer,
  length: number,
  written: number,
  trimmed: number,
  trimmedTo: Buffer,
];

export function redisVisitLog(keys: ShardKeys): VisitLog {
  return {
    async read(from: number, most: number): Promise<LogRead> {
      const reply = await keys.run<ReadReply>('readVisits', { from, most }, [], 'binary');
      const [previous, batches, stored, length, written, trimmed, folder] = reply;
      const segment: Segment | undefined = stored.length === 0 ? undefined : JSON.parse(stored.toString());
      const previousId = segment?.previousId ?? previous.toString();
      return { previousId, batches, segment, length, written, trimmed, trimmedTo: folder.toString() };
    },

    async trim(count: number, lastId: string, folder: string): Promise<void> {
      await keys.run('trimVisits', { count, lastId, folder });
    },

    ifReachable: (call) => keys.ifReachable(call),
    segments: redisSegments(keys),
  };
}

function redisSegments(keys: ShardKeys): Segments {
  return {
    lease: async (writer: string, from: number): Promise<boolean> =>
      (await keys.run<number>('leaseLog', { writer, from })) === 1,

    async add(writer: string, segment: Segment): Promise<void> {
      const { from, to, lastId } = segment;
      await keys.run('addSegment', { writer, from, to, lastId }, [JSON.stringify(segment)]);
    },

    async list(): Promise<Segment[]> {
      const fields = await keys.connection.call((client) => client.hgetall(keys.key('segments')));
      // An object lists the keys that are numbers in their order.
      return Object.entries(fields).flatMap(([field, value]) => (/^\d+$/.test(field) ? [JSON.parse(value)] : []));
    },
  };
}
