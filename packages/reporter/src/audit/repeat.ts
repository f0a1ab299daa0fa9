import { setImmediate } from 'node:timers/promises';

const STEPS_A_TURN = 20_000;

/** A counted loop that lets the event loop turn now and then, so that a signal is still heard. */
export async function repeat(count: number, step: (index: number) => void): Promise<void> {
  for (let index = 0; index < count; index++) {
    step(index);
    if (index % STEPS_A_TURN === STEPS_A_TURN - 1) await setImmediate();
  }
}
