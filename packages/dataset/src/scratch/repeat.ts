import { setImmediate } from 'node:timers/promises';
import type { PagedArray } from './paged-array.ts';

const STEPS_PER_TURN = 2000;

/** A counted loop that lets the event loop turn now and then, so that a signal is still heard. */
export async function repeat(count: number, step: (index: number) => void): Promise<void> {
  for (let index = 0; index < count; index++) {
    step(index);
    if (index % STEPS_PER_TURN === STEPS_PER_TURN - 1) await setImmediate();
  }
}

export function forEachOf(items: PagedArray, use: (item: number) => void): Promise<void> {
  return repeat(items.length, (position) => use(items.get(position)));
}
