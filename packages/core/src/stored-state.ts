import { decodeEntry } from './entry.ts';
import type { Control, Lease, Snapshot } from './frontier.ts';
import { type Limits, limitsOf, type Plan } from './plan.ts';

/** A crawl's own record, the same in both stores. Times are on the store's clock. */
export interface StoredState {
  limits: Limits;
  revision: number;
  rootCount: number;
  sealed: boolean;
  /** The cancel key. */
  stop: Snapshot['stop'];
  /** 0 for none. */
  deadline: number;
  /** 0 while a run is on. */
  endedAt: number;
  paid: number;
  waiting: number;
  leased: number;
  busy: number;
  /** Sweeps are going through the sites in order, and have reached `rescanned`. */
  rescanning: boolean;
  rescanned: string;
  siteBudgetSpent: boolean;
  /** How many turns one host may have. */
  lanes: number;
  peakWorkers: number;
  answeredHosts: number;
  createdAt: number;
  startedAt: number;
  aliveAt: number;
  progressAt: number;
  /** In earlier runs. */
  spentMs: number;
  trimmed: number;
  trimmedId: string;
  trimmedTo: string;
}

export function newState(plan: Plan, now: number): StoredState {
  return {
    limits: limitsOf(plan),
    revision: 0,
    rootCount: 0,
    sealed: false,
    stop: '',
    deadline: 0,
    endedAt: 0,
    paid: 0,
    waiting: 0,
    leased: 0,
    busy: 0,
    rescanning: false,
    rescanned: '',
    siteBudgetSpent: false,
    lanes: 1,
    peakWorkers: 0,
    createdAt: now,
    startedAt: now,
    aliveAt: now,
    progressAt: now,
    spentMs: 0,
    answeredHosts: 0,
    trimmed: 0,
    trimmedId: '',
    trimmedTo: '',
  };
}

export function controlOf({ sealed, stop, endedAt, revision, rootCount }: StoredState): Control {
  return { stopped: !sealed || stop !== '' || endedAt > 0, ended: endedAt > 0, revision, rootCount };
}

type Gathered = Pick<Snapshot, 'counts' | 'members' | 'parkedHosts' | 'throttledHosts' | 'heldUp' | 'now'>;

export function snapshotOf(state: StoredState, gathered: Gathered): Snapshot {
  const { sealed, stop, waiting, leased, busy, siteBudgetSpent, peakWorkers, createdAt, progressAt, limits } = state;
  const isLive = state.endedAt === 0 && gathered.members.length > 0;
  return {
    ...gathered,
    sealed,
    stop,
    waiting,
    leased,
    busy,
    siteBudgetSpent,
    peakWorkers,
    createdAt,
    progressAt,
    ended: state.endedAt > 0,
    answeredHosts: state.answeredHosts,
    budgetSpent: limits.maxPages >= 0 && state.paid >= limits.maxPages,
    spentMs: state.spentMs + (isLive ? gathered.now : state.aliveAt) - state.startedAt,
  };
}

/** The time tells apart two turns that were opened under one token. exchange.lua spells it alike. */
export const leaseId = (sequence: number, index: number, now: number): string => `${sequence}.${index + 1}.${now}`;

/** A store keeps a lease as its number of losses, a space and its entry. */
export function leaseOf(stored: string, id: string): Lease {
  const space = stored.indexOf(' ');
  return { ...decodeEntry(stored.slice(space + 1)), id, losses: Number(stored.slice(0, space)) };
}
