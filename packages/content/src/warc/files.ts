import { slug } from '../slug.ts';
import { Batcher } from '../storage/batcher.ts';
import type { BlobStore } from '../storage/blob-store.ts';
import { infoRecord } from './records.ts';

const ROLL_BYTES = 1_000_000_000;

export interface WarcOptions {
  crawl: string;
  workerId: string;
  userAgent: string;
  /** The size at which the next file is begun. */
  rollBytes?: number;
}

/** One worker's series of WARC files. */
export class WarcFiles {
  readonly #blobs: BlobStore;
  readonly #options: WarcOptions;
  readonly #batcher = new Batcher<Uint8Array>((exchanges) => this.#write(exchanges));
  #serial = 0;
  #current: { key: string; bytes: number } | undefined;

  constructor(blobs: BlobStore, options: WarcOptions) {
    this.#blobs = blobs;
    this.#options = options;
  }

  /** Resolves once the records are stored. */
  add(exchange: Uint8Array): Promise<void> {
    return this.#batcher.add(exchange);
  }

  async #write(exchanges: Uint8Array[]): Promise<void> {
    const bytes = exchanges.reduce((sum, exchange) => sum + exchange.length, 0);
    const file = this.#current;
    // Forgotten until the write succeeds, so that nothing is ever written behind half a record.
    this.#current = undefined;
    if (file && this.#blobs.append && file.bytes + bytes <= (this.#options.rollBytes ?? ROLL_BYTES)) {
      await this.#blobs.append(file.key, exchanges);
      this.#current = { key: file.key, bytes: file.bytes + bytes };
    } else {
      this.#current = { key: await this.#beginFile(exchanges), bytes };
    }
  }

  /** An earlier process's file is passed over: it may end in a cut record, which would hide all that came after it. */
  async #beginFile(exchanges: Uint8Array[]): Promise<string> {
    const { crawl, workerId, userAgent } = this.#options;
    const prefix = `${slug(crawl, 80) || 'crawl'}-${slug(workerId, 80)}`;
    for (;;) {
      const name = `${prefix}-${String(this.#serial++).padStart(5, '0')}.warc.gz`;
      const key = `warc/${name}`;
      if (await this.#blobs.create(key, [infoRecord(name, crawl, userAgent), ...exchanges])) return key;
    }
  }
}
