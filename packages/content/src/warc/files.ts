import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cannotWrite, codeOf } from '@trawl/core';
import { slug, syncFolder } from '../disk.ts';
import type { Fetched } from '../fetched.ts';
import type { WarcRecords } from './records.ts';

const ROLL_BYTES = 1_000_000_000;

/** One worker's series of WARC files. */
export class WarcFiles {
  readonly #folder: string;
  readonly #prefix: string;
  readonly #rollBytes: number;
  readonly #records: WarcRecords;
  #serial = 0;
  #file: FileHandle | undefined;
  #bytes = 0;
  #unsynced = false;
  /** Stays rejected after a fault, so that nothing is ever written behind half a record. */
  #queue: Promise<void> = Promise.resolve();
  #waitingSync: Promise<void> | undefined;

  constructor(
    options: { folder: string; crawl: string; workerId: string; warcRollBytes?: number },
    records: WarcRecords,
  ) {
    this.#folder = join(options.folder, 'warc');
    this.#prefix = `${slug(options.crawl, 80) || 'crawl'}-${slug(options.workerId, 80)}`;
    this.#rollBytes = options.warcRollBytes ?? ROLL_BYTES;
    this.#records = records;
  }

  async add(fetched: Fetched): Promise<void> {
    const exchange = await this.#records.exchange(fetched);
    await this.#inTurn(async () => {
      if (this.#bytes + exchange.length > this.#rollBytes) await this.#finishFile();
      const file = this.#file ?? (await this.#beginFile());
      await this.#append(file, exchange);
    });
  }

  /** Callers share a sync that has not begun yet. */
  flush(): Promise<void> {
    this.#waitingSync ??= this.#inTurn(async () => {
      this.#waitingSync = undefined;
      if (this.#unsynced) await this.#file?.datasync();
      this.#unsynced = false;
    });
    return this.#waitingSync;
  }

  close(): Promise<void> {
    return this.#inTurn(() => this.#finishFile()).finally(() => this.#file?.close());
  }

  #inTurn(step: () => Promise<void>): Promise<void> {
    this.#queue = this.#queue.then(step).catch((error: unknown) => {
      throw cannotWrite(this.#folder, error);
    });
    return this.#queue;
  }

  async #append(file: FileHandle, records: Buffer): Promise<void> {
    await file.appendFile(records);
    this.#bytes += records.length;
    this.#unsynced = true;
  }

  async #beginFile(): Promise<FileHandle> {
    await mkdir(this.#folder, { recursive: true });
    for (;;) {
      const name = `${this.#prefix}-${String(this.#serial++).padStart(5, '0')}.warc.gz`;
      try {
        // An earlier process's file may end in a cut record, which would hide all that came after it.
        this.#file = await open(join(this.#folder, name), 'ax');
      } catch (error) {
        if (codeOf(error) === 'EEXIST') continue;
        throw error;
      }
      await this.#append(this.#file, await this.#records.info(name));
      await Promise.all([syncFolder(this.#folder), syncFolder(dirname(this.#folder))]);
      return this.#file;
    }
  }

  async #finishFile(): Promise<void> {
    await this.#file?.datasync();
    await this.#file?.close();
    this.#file = undefined;
    this.#bytes = 0;
  }
}
