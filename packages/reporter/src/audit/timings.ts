import type { Visit } from '@trawl/core';

const MAX_MS = 120_000;
const MAX_SLICES = 2048;

/** How long the answers took, and when they came, in bounded memory. */
export class Timings {
  answers = 0;
  bytes = 0;
  /** Requests by `floor(time / sliceMs)`. The slices double in width as the crawl grows longer. */
  slices = new Map<number, number>();
  sliceMs = 10;
  readonly #byMs = new Uint32Array(MAX_MS + 1);

  add({ ms, fetchedAt, bytes, outcome, status }: Visit): void {
    if (outcome === 'skipped') return;
    this.bytes += bytes ?? 0;
    if (ms !== undefined && status !== undefined) {
      const bin = Math.min(Math.max(Math.round(ms), 0), MAX_MS);
      this.#byMs[bin] = (this.#byMs[bin] ?? 0) + 1;
      this.answers++;
    }
    const slice = Math.floor(Date.parse(fetchedAt ?? '') / this.sliceMs);
    if (Number.isNaN(slice)) return;
    this.slices.set(slice, (this.slices.get(slice) ?? 0) + 1);
    while (this.slices.size > MAX_SLICES) this.#widen();
  }

  countBetween(fromMs: number, belowMs: number | undefined): number {
    return this.#byMs.subarray(fromMs, belowMs).reduce((sum, count) => sum + count, 0);
  }

  quantileMs(share: number): number {
    let seen = 0;
    return this.#byMs.findIndex((count) => {
      seen += count;
      return seen >= this.answers * share;
    });
  }

  #widen(): void {
    const wider = new Map<number, number>();
    for (const [slice, count] of this.slices) {
      const half = Math.floor(slice / 2);
      wider.set(half, (wider.get(half) ?? 0) + count);
    }
    this.slices = wider;
    this.sliceMs *= 2;
  }
}
