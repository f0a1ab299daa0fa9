/** A function gives the bytes as a stream, and may be called again if a write has to be repeated. */
export type BlobContent = string | Uint8Array | (() => AsyncIterable<Uint8Array>);

export interface ByteRange {
  offset: number;
  length: number;
}

/** Whole lines, gzipped. A part is never changed, and its name is never used twice. */
export interface Part {
  file: string;
  lines: number;
  /** The size and the checksum of the lines before compression. */
  bytes: number;
  crc32: number;
}

/**
 * One crawl's files, in a folder or a bucket. A key is a relative path with forward slashes. A write resolves once its
 * bytes would survive a power cut. Every method rejects with a `TrawlError` that names the place.
 */
export interface BlobStore {
  /** The folder or the `s3://` address, for messages. */
  readonly location: string;
  /** Writes or replaces a blob. A reader sees all of it or none. */
  put(key: string, content: BlobContent): Promise<void>;
  /** Writes a new blob. A folder gives false, and writes nothing, if the key is taken. A bucket needs a unique key. */
  create(key: string, chunks: Uint8Array[]): Promise<boolean>;
  /** Adds to a blob that `create` made. A store without it, such as a bucket, gets a new blob for each batch. */
  append?(key: string, chunks: Uint8Array[]): Promise<void>;
  /** Gives nothing if there is no such blob. A range is cut at the blob's end. */
  read(key: string, range?: ByteRange): Promise<Buffer | undefined>;
  /** The keys below a folder such as `markdown`, at any depth and in no fixed order. The empty name lists all. */
  list(folder: string): AsyncIterable<string>;
  /** A key that is not there is no fault. */
  remove(keys: Iterable<string> | AsyncIterable<string>): Promise<void>;
  /** Removes what the writes of killed processes left behind. It is safe while others write. */
  sweep?(): Promise<void>;
}

/** A key may come from a file or a request, and must never lead out of the crawl's own place. */
export function isBlobKey(key: string): boolean {
  return key.split('/').every((part) => part !== '' && part !== '.' && part !== '..' && !/[\\\0]/.test(part));
}
