import {
  type Grant,
  type GrantRequest,
  HORIZON_MS,
  type HostHealth,
  PERMIT_MS,
  SOLE_GRANT_MS,
  STARVING_MS,
} from '@trawl/core';

interface Holder {
  want: number;
  permits: number;
  /** When it last had a permit, or first asked. */
  since: number;
  expires: number;
  /** The last slot of a grant that it got as the host's only holder. */
  soleUntil?: number;
}

interface Booking {
  lastSlot: number;
  /** The holder that has `lastSlot`, and the slot before that holder's first. */
  holder: string;
  slotBefore: number;
}

export interface GrantState {
  holders: Record<string, Holder>;
  booking?: Booking;
  health: HostHealth;
}

/** Changes `state` to grant what it can of `request`. It is the twin of packages/redis/src/lua/grant.lua, for one crawl. */
export function grant(state: GrantState, request: GrantRequest, now: number): Grant {
  const { holder, held, usedUntil } = request;
  let { want } = request;
  const mine = state.holders[holder];
  let since = mine?.permits === 0 ? mine.since : now;
  const entries = Object.entries(state.holders).filter(([id, other]) => id !== holder && other.expires > now);
  const others = entries.map(([, other]) => other);
  // A holder's first grant is short if others may be about to join.
  const isSole = others.length === 0 && (mine !== undefined || request.hasAllWork === true);
  const { booking, health } = state;
  if (booking?.holder === holder) {
    booking.lastSlot = Math.max(booking.slotBefore, Math.min(booking.lastSlot, usedUntil));
  }

  const permits = Math.min(want, freePermits(others, request.limit, since, now));
  const granted: Grant = { permits, peers: others.length, slots: 0, waitMs: 0, health, now };
  const othersSoleUntil = Math.max(0, ...others.map((other) => other.soleUntil ?? 0));
  let soleUntil = mine?.soleUntil && Math.min(mine.soleUntil, Math.ceil(usedUntil));
  if (health.pausedUntil > now) {
    granted.waitMs = health.pausedUntil - now;
  } else if (othersSoleUntil > now) {
    // A sole holder would not hear of a pause before its grant ends, so nobody else may cause one.
    granted.permits = 0;
    granted.waitMs = othersSoleUntil - now;
  } else if (request.slots > 0 && (isSole || permits > held)) {
    Object.assign(granted, book(state, request, { isSole, most: Math.min(request.slots, permits - held) }, now));
  }

  if (isSole && granted.slots > 0) {
    granted.permits = request.limit;
    soleUntil = Math.floor(state.booking?.lastSlot ?? 0);
  } else if (request.intervalMs > 0 && granted.permits > held) {
    // A permit without a slot is of no use to its holder, so it is left for others.
    granted.permits = held + granted.slots;
    want = granted.permits;
    since = now;
  }

  state.holders = Object.fromEntries(entries);
  if (request.want > 0 || held > 0) {
    const recorded = Math.max(granted.permits, held);
    state.holders[holder] = { want, since, permits: recorded, expires: now + PERMIT_MS, soleUntil };
  }
  return granted;
}

/** Each holder is owed an equal share if it wants one, and one permit if it has long had none. */
function freePermits(others: Holder[], limit: number, since: number, now: number): number {
  const share = Math.floor(limit / (others.length + 1));
  let free = limit;
  for (const other of others) {
    const isStarving = other.permits === 0 && now - other.since >= STARVING_MS && other.since < since;
    free -= Math.max(other.permits, Math.min(other.want, Math.max(share, isStarving ? 1 : 0)));
  }
  return Math.max(0, free);
}

function book(
  state: GrantState,
  { holder, intervalMs }: GrantRequest,
  { isSole, most }: { isSole: boolean; most: number },
  now: number,
): Pick<Grant, 'slots' | 'waitMs'> {
  const { booking } = state;
  const waitMs = booking === undefined ? 0 : Math.max(0, booking.lastSlot + intervalMs - now);
  const horizonMs = isSole ? SOLE_GRANT_MS : HORIZON_MS;
  if (waitMs > horizonMs) return { slots: 0, waitMs: waitMs - 0.8 * HORIZON_MS };
  const fitting = 1 + Math.floor((horizonMs - waitMs) / intervalMs);
  const slots = isSole ? fitting : Math.min(most, fitting);
  const slotBefore = (booking?.holder === holder ? booking.slotBefore : booking?.lastSlot) ?? 0;
  state.booking = { lastSlot: now + waitMs + (slots - 1) * intervalMs, holder, slotBefore };
  return { slots, waitMs };
}
