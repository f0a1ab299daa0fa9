import { OUTCOMES } from '../line-table/columns.ts';
import type { LineTable } from '../line-table/line-table.ts';

const MAX_MS = 120_000;
const EDGES_MS = [0, 25, 50, 100, 250, 500, 1000, 3000];
const SKIPPED = OUTCOMES.indexOf('skipped');

/** How long the answers took, and how large they were. */
export interface Timings {
  bytes: number;
  /** Both are missing without an answer. */
  medianMs?: number;
  percentile95Ms?: number;
  /** The last range has no end. */
  ranges: { fromMs: number; belowMs?: number; count: number }[];
}

export function timingsOf(index: LineTable): Timings {
  const outcomes = index.column('outcome');
  const statuses = index.column('status');
  const times = index.column('ms');
  const sizes = index.column('bytes');
  const byMs = new Uint32Array(MAX_MS + 1);
  let answers = 0;
  let bytes = 0;
  let slowest = 0;
  for (let line = 0; line < index.count; line++) {
    if (outcomes.get(line) === SKIPPED) continue;
    bytes += Math.max(sizes.get(line), 0);
    if (times.get(line) === -1 || statuses.get(line) === -1) continue;
    const ms = Math.min(Math.max(times.get(line), 0), MAX_MS);
    byMs[ms] = (byMs[ms] as number) + 1;
    slowest = Math.max(slowest, ms);
    answers++;
  }
  const used = byMs.subarray(0, slowest + 1);
  const quantile = (share: number): number | undefined => {
    let seen = 0;
    const ms = used.findIndex((count) => {
      seen += count;
      return seen >= answers * share;
    });
    return answers > 0 ? ms : undefined;
  };
  const ranges = EDGES_MS.map((fromMs, at) => {
    const belowMs = EDGES_MS[at + 1];
    return { fromMs, belowMs, count: used.subarray(fromMs, belowMs).reduce((sum, count) => sum + count, 0) };
  });
  return { bytes, medianMs: quantile(0.5), percentile95Ms: quantile(0.95), ranges };
}
