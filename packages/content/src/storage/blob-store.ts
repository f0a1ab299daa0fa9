/**
 * Where one crawl's content goes. A key is a relative path with forward slashes. Every method resolves once its bytes
 * would survive a power cut, and rejects with a `TrawlError` that names the place.
 */
export interface BlobStore {
  /** Writes or replaces a blob. A reader sees all of it or none. */
  put(key: string, text: string): Promise<void>;
  /** Writes a new blob. Gives false, and writes nothing, if the key is taken. */
  create(key: string, chunks: Uint8Array[]): Promise<boolean>;
  /** Adds to a blob that `create` made. A store without it, such as a bucket, gets a new blob for each batch. */
  append?(key: string, chunks: Uint8Array[]): Promise<void>;
}
