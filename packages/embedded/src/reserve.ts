import { closeSync, fstatSync, ftruncateSync, openSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';

const STEP = 1 << 20;
// Linux caches a large write as one unit, and then goes through all of it for each page that a commit changes.
const PAGE = 4096;
const MAX_SPARE_BYTES = 64 * STEP;

/**
 * Keeps LMDB's file longer than what it uses, so that a full disk is met here, before a transaction has changed
 * anything. Met in a commit, it makes lmdb print a stack trace. Only the holder of the write lock may call this.
 */
export function reserve(path: string, usedBytes: number, comingBytes: number): number {
  const file = openSync(path, 'r+');
  const { size } = fstatSync(file);
  try {
    let end = size;
    const zeros = Buffer.alloc(PAGE);
    const wanted = Math.ceil(roomFor(usedBytes, comingBytes) / STEP) * STEP;
    while (end < wanted) end += writeSync(file, zeros, 0, PAGE, end);
    return end;
  } catch (error) {
    // The last of the disk is left for the report.
    ftruncateSync(file, size);
    throw error;
  } finally {
    closeSync(file);
  }
}

/** LMDB maps a new lock file before it has any blocks, and on a full disk that kills the process with SIGBUS. */
export function checkRoomForFile(folder: string): void {
  const probe = join(folder, `room.${process.pid}`);
  try {
    writeFileSync(probe, Buffer.alloc(STEP / 8));
  } finally {
    rmSync(probe, { force: true });
  }
}

/** A transaction copies each page that it changes. */
export function roomFor(usedBytes: number, comingBytes: number): number {
  return usedBytes + Math.min(usedBytes / 2, MAX_SPARE_BYTES) + comingBytes + STEP / 2;
}
