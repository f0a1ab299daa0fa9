import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const MAX_GARBAGE_BYTES = 4 * 1024 * 1024;
const LARGE_HEAP_BYTES = 80 * 1024 * 1024;

let garbageBytes = 0;
let collect: (() => void) | undefined;

/**
 * Says that the running task leaves buffers of this size behind. V8 lets 64 MB of them pile up on each thread before
 * it collects, so past a few this thread collects as soon as the task is over.
 */
export function noteGarbage(bytes: number): void {
  garbageBytes += bytes;
  if (garbageBytes >= MAX_GARBAGE_BYTES) collectSoon();
}

/** For the end of a task that may have built a huge tree. V8 would otherwise let the next one pile up on it. */
export function collectIfHeapIsLarge(): void {
  if (getHeapStatistics().used_heap_size > LARGE_HEAP_BYTES) collectSoon();
}

function collectSoon(): void {
  garbageBytes = 0;
  if (collect === undefined) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc') as () => void;
  }
  setImmediate(collect);
}
