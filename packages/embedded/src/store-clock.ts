/** Stored beside the times that it was used for, since processes share no clock but the wall clock. */
export interface StoreClock {
  /** The latest time that it gave. */
  now: number;
  /** How far the wall clock has been set back, in all. */
  offsetMs: number;
}

export const NEW_CLOCK: StoreClock = { now: 0, offsetMs: 0 };

/** When the wall clock has been set back, goes on from its last reading, so that no lease or pause lasts that much longer. */
export function advance(clock: StoreClock, wallMs: number): StoreClock {
  const offsetMs = Math.max(clock.offsetMs, clock.now - wallMs);
  return { now: wallMs + offsetMs, offsetMs };
}
