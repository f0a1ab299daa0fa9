import { hash } from 'node:crypto';
import { placeIn } from '@trawl/core';

/** A member's two parts are written side by side, as a number that must fit a signed 64-bit integer. */
const HIGHS = 18e9;
const LOWS = 1e9;
const LOW_DIGITS = 9;
const GROUPS = 256;
export const MARK_BYTES = 8;

/** What Redis knows a URL by. docs/scaling.md gives the odds that two URLs have the same `member` in one bucket. */
export interface Digest {
  /** In the seen set, as seen.lua describes it. */
  member: string;
  /** Chooses its bucket. */
  spread: number;
  /** In the logs of slices.lua. It has a character for each byte. */
  mark: string;
}

/** Reads 48 bits of a hash. */
function numberAt(sha: string, from: number): number {
  let number = 0;
  for (let at = from; at < from + 6; at++) number = number * 256 + sha.charCodeAt(at);
  return number;
}

export function digestOf(entry: string): Digest {
  // A Buffer for each URL would cost more than its hash does.
  const sha = hash('sha256', placeIn(entry), 'binary');
  const high = (numberAt(sha, 0) % HIGHS) - HIGHS / 2;
  const low = numberAt(sha, 6) % LOWS;
  return {
    member: `${high}${String(low).padStart(LOW_DIGITS, '0')}`,
    spread: (sha.charCodeAt(12) + GROUPS * low) % 2 ** 32,
    mark: sha.slice(-MARK_BYTES),
  };
}
