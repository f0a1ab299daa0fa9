import type { Part } from './blob-store.ts';

/** A writer that is silent for this long no longer keeps others from its log. */
export const WRITER_LEASE_MS = 10_000;

/** What a log keeps in place of a run of batches, once a writer has put their lines in the output. */
export interface Segment {
  from: number;
  /** The number of the batch after its last. */
  to: number;
  previousId: string;
  lastId: string;
  /** It has one of these two. A batch of withdrawals holds no lines, so it is a segment of its own and stays here. */
  part?: Part;
  withdrawals?: string;
}

export interface LogRead {
  /** The id of the batch before `from`, or empty if it is not known; the reader compares it with its own. */
  previousId: string;
  /** Each as `packBatch` made it. Empty when `from` lies before `written`. */
  batches: Buffer[];
  /** The segment that begins at `from`. */
  segment?: Segment;
  length: number;
  /** How many batches have been freed or replaced by segments. */
  written: number;
  /** How many batches have been freed, and the folder that holds them. */
  trimmed: number;
  trimmedTo: string;
}

/** Any process may write a log's batches to the output. The lease saves work, and `add` alone decides whose part counts. */
export interface Segments {
  /** Whether `writer` may write the batches from `from` on. */
  lease(writer: string, from: number): Promise<boolean>;
  /** Puts a segment in the place of its batches if the log still begins with them, and ends the lease. */
  add(writer: string, segment: Segment): Promise<void>;
  /** Those that have not been trimmed, in order. */
  list(): Promise<Segment[]>;
}

/** Settled visits, in the order in which they were settled: first what is trimmed, then segments, then batches. */
export interface VisitLog {
  read(from: number, most: number): Promise<LogRead>;
  /** Frees the first `count` batches, if the last of them is `lastId`. */
  trim(count: number, lastId: string, folder: string): Promise<void>;
  /** Gives nothing if this log's shard does not answer soon. Missing in a store that has no nodes. */
  ifReachable?<T>(call: () => Promise<T>): Promise<T | undefined>;
  /** Only in a shared store. */
  segments?: Segments;
}
