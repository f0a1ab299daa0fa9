import type { Sink, Stored } from '@trawl/core';
import { markdownPath } from './markdown/path.ts';
import type { BlobStore } from './storage/blob-store.ts';
import { WarcFiles, type WarcOptions } from './warc/files.ts';

export function createSink(blobs: BlobStore, options: WarcOptions): Sink {
  const warcFiles = new WarcFiles(blobs, options);
  const writes = new Set<Promise<void>>();

  function track(write: Promise<void>): Promise<void> {
    writes.add(write);
    return write.finally(() => writes.delete(write));
  }

  return {
    async store(url, { markdown, warc }): Promise<Stored> {
      const archived = warc && track(warcFiles.add(warc));
      if (markdown === undefined) {
        await archived;
        return {};
      }
      const key = markdownPath(url);
      await Promise.all([archived, track(blobs.put(key, markdown))]);
      return { markdown: key };
    },
    async close(): Promise<void> {
      await Promise.allSettled(writes);
    },
  };
}
