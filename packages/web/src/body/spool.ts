import { randomUUID } from 'node:crypto';
import { closeSync, openSync, read, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cannotWrite, type Spool } from '@trawl/core';
import { findShortage } from '../net/overload.ts';

const READ_BYTES = 256 * 1024;

/**
 * A temporary file without a name, so that a kill leaves nothing behind. It is never synced, which makes a write a copy
 * into the page cache. A disk that fails is no fault of the URL's, so that is told to whoever reads the file.
 */
export class SpoolFile implements Spool {
  bytes = 0;
  #file: number | undefined;
  #fault: Error | undefined;
  #readers = 0;
  #isClosed = false;

  add(chunk: Buffer): void {
    this.bytes += chunk.length;
    if (this.#fault !== undefined) return;
    try {
      this.#file ??= openNameless();
      writeFileSync(this.#file, chunk);
    } catch (error) {
      if (findShortage(error) !== undefined) throw error;
      this.#fault = cannotWrite(tmpdir(), error);
    }
  }

  async *read(): AsyncGenerator<Buffer> {
    if (this.#fault !== undefined) throw this.#fault;
    this.#readers++;
    try {
      for (let offset = 0; offset < this.bytes; ) {
        if (this.#isClosed || this.#file === undefined) throw new Error('the body was released');
        const { buffer, bytesRead } = await promisify(read)(
          this.#file,
          Buffer.allocUnsafe(READ_BYTES),
          0,
          READ_BYTES,
          offset,
        );
        yield buffer.subarray(0, bytesRead);
        offset += bytesRead;
      }
    } finally {
      this.#readers--;
      if (this.#isClosed) this.close();
    }
  }

  /** The descriptor stays while it is being read, or its number could come to mean another file. */
  close(): void {
    this.#isClosed = true;
    if (this.#file === undefined || this.#readers > 0) return;
    closeSync(this.#file);
    this.#file = undefined;
  }
}

function openNameless(): number {
  const path = join(tmpdir(), `trawl-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}
