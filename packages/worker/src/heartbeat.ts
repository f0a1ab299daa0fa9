import { type Clock, type Frontier, LEASE_MS, sleep } from '@trawl/core';
import type { Turn } from './turn.ts';

const BEAT_MS = 1000;
/** An exchange renews its turn's leases, so only a turn that has made none for this long needs the heartbeat. */
const RENEW_AFTER_MS = LEASE_MS / 4;

export interface HeartbeatOptions {
  frontier: Frontier;
  clock: Clock;
  turns(): Iterable<Turn>;
  onBeat(): void;
  onFault(error: unknown): void;
}

/** Keeps a worker's leases alive until `signal` aborts, on a timer that waits for no page, disk or turn. */
export async function runHeartbeat(options: HeartbeatOptions, signal: AbortSignal): Promise<void> {
  const { frontier, clock, turns, onBeat, onFault } = options;
  let renewing: Promise<void> | undefined;
  for (;;) {
    await sleep(clock, BEAT_MS, signal);
    if (signal.aborted) return renewing;
    onBeat();
    const silent = [...turns()].filter(({ renewedAt }) => clock.now() - renewedAt > RENEW_AFTER_MS);
    if (silent.length === 0 || renewing !== undefined) continue;
    renewing = frontier
      .renew(silent.map(({ token }) => token))
      .catch(onFault)
      .finally(() => {
        renewing = undefined;
      });
  }
}
