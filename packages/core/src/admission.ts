/** No request starts on an older copy of the cancel key. */
const MAX_CONTROL_AGE_MS = 250;
/** Without slots to book, a worker hears of a pause only through its permits, so it renews them more often. */
const UNPACED_RENEWAL_MS = 100;
export const PACED_RENEWAL_MS = 1000;
/** A reply that has just come may be used however long it took, or a distant store would stop the crawl. */
const REPLY_GRACE_MS = 100;
const DENIED_RETRY_MS = 25;

/** All that decides whether the next request to a host may start. */
export interface AdmissionState {
  /** Time since the worker's copy of the cancel key was asked for, and since one that it asked for came. */
  controlAgeMs: number;
  sinceRefreshMs: number;
  stopped: boolean;
  isPaced: boolean;
  /** Time since the pacer last answered. */
  permitAgeMs: number;
  /** What is left of the host's pause, or of the wait for its next slot. */
  waitMs: number;
  /** The longest wait for which the request keeps its turn. */
  maxWaitMs: number;
  /** Permits that the worker holds, uses, has asked for and now needs. */
  permits: number;
  inUse: number;
  asked: number;
  needed: number;
  /** The pacer has more permits on record for this worker than it holds or uses. */
  hasSurplus: boolean;
}

/**
 * - `go`: take a place in the pool and, if the host is paced, a slot.
 * - `refresh`, `renew`: read the cancel key or renew the permits, then decide again.
 * - `wait`: decide again after that long. `full`: decide again when a request ends.
 * - `yield`: give the turn up, since the host needs a rest of that long.
 */
export type AdmissionStep =
  { kind: 'go' | 'refresh' | 'renew' | 'full' | 'stop' } | { kind: 'wait' | 'yield'; ms: number };

export function nextStep(state: AdmissionState): AdmissionStep {
  if (!knowsControl(state)) return { kind: 'refresh' };
  if (state.stopped) return { kind: 'stop' };
  if (state.permitAgeMs > renewalMs(state) + REPLY_GRACE_MS) return { kind: 'renew' };
  if (state.waitMs > state.maxWaitMs) return { kind: 'yield', ms: state.waitMs };
  if (state.waitMs > 0) return { kind: 'wait', ms: Math.min(state.waitMs, PACED_RENEWAL_MS) };
  if (state.inUse < state.permits) return { kind: 'go' };
  if (state.needed > state.asked || state.hasSurplus) return { kind: 'renew' };
  if (state.needed <= state.permits) return { kind: 'full' };

  // Other workers hold the permits. Asking again costs the store, so a worker that has some asks less often.
  const retryInMs = (state.permits === 0 ? 1 : 4) * DENIED_RETRY_MS - state.permitAgeMs;
  return retryInMs > 0 ? { kind: 'wait', ms: retryInMs } : { kind: 'renew' };
}

export function knowsControl(state: Pick<AdmissionState, 'controlAgeMs' | 'sinceRefreshMs'>): boolean {
  return state.controlAgeMs < MAX_CONTROL_AGE_MS || state.sinceRefreshMs <= REPLY_GRACE_MS;
}

/** Permits are renewed at half their life, so that requests need not stop for the reply. */
export function renewsEarly(state: Pick<AdmissionState, 'isPaced' | 'permitAgeMs'>): boolean {
  return state.permitAgeMs > renewalMs(state) / 2;
}

function renewalMs({ isPaced }: Pick<AdmissionState, 'isPaced'>): number {
  return isPaced ? PACED_RENEWAL_MS : UNPACED_RENEWAL_MS;
}

/** How late a request may leave for its slot: half of the time by which one request too many would overrun a second. */
export function slotToleranceMs(pace: number, intervalMs: number): number {
  return Math.min(100, Math.max(10, ((Math.floor(pace) + 1) * intervalMs - 1000) / 2));
}
