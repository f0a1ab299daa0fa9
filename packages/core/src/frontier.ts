import type { Batch, Settlement } from './batch.ts';
import type { Entry } from './entry.ts';
import type { Counts, Lease } from './lease.ts';
import type { FailReason } from './outcome.ts';
import type { Plan } from './plan.ts';
import type { HeldUp } from './report.ts';
import type { RobotsRules } from './robots.ts';
import type { SiteOf } from './scope.ts';

export type { Counts, Lease };

/** A turn that has not been heard from for this long loses its leases. */
export const LEASE_MS = 10_000;
/** A process that has not swept for this long no longer counts as alive. */
export const MEMBER_MS = 5000;
/** A host whose turn has not begun after this long is offered again. */
export const OFFER_MS = 3000;
/** A URL that has lost this many leases may be what kills workers, so it is leased alone. */
export const LOSSES_UNTIL_ALONE = 2;

/** A lease that is this old is a slow page. */
export const SLOW_LEASE_MS = 5000;
/** With more turns than this, one slow page does not hold up the crawl, and none is looked for. */
export const FEW_TURNS = 16;

/** One call of a turn: settles a batch, renews the turn's leases, and claims more. */
export interface Exchange {
  token: string;
  host: string;
  site: string;
  /** 1 opens the turn. Only the next number is accepted, so a repeated call changes nothing. */
  sequence: number;
  settlements: Settlement[];
  siteOf: SiteOf;
  want: number;
  /** Hands back every lease that the call does not settle. */
  release?: boolean;
  /** If this call ends the turn: how long the host has to wait before its next. */
  restMs?: number;
  /** The host has answered in this crawl. */
  answered?: boolean;
  /** The site has set a cookie. The store remembers that for good. */
  hasCookies?: boolean;
  /** Lists the host as throttled for this long. */
  throttledMs?: number;
  /** Sets the host's URLs aside until the next run. */
  park?: boolean;
}

export interface Claim {
  /** `repeated`: an earlier try of this call was applied. `lost`: the turn's leases expired, and nothing was. */
  result: 'applied' | 'repeated' | 'lost';
  leases: Lease[];
  /** A turn ends as soon as it holds no lease. */
  closed: boolean;
  /** More could have been claimed. */
  more: boolean;
  /** When the host's next retry is due, or -1. */
  retryInMs: number;
  /** A host became due or the crawl ended, so a sweep is worth making now. */
  sweep: boolean;
  answered: boolean;
  hasCookies?: boolean;
  /** What the call added to the crawl's counters. */
  counts: Counts;
  control: Control;
}

export function refusedClaim(result: 'repeated' | 'lost', batch: Batch, control: Control): Claim {
  const counts = result === 'repeated' ? batch.counts : {};
  return {
    result,
    control,
    counts,
    leases: [],
    closed: result === 'lost',
    more: false,
    retryInMs: -1,
    sweep: true,
    answered: false,
  };
}

/** What a worker must know before each request. */
export interface Control {
  /** Not yet sealed, cancelled, out of time, or ended. */
  stopped: boolean;
  ended: boolean;
  /** Changes with the plan. */
  revision: number;
  rootCount: number;
  /** Grows when the store may have lost writes, after which a copy of the plan or the roots proves nothing. */
  connectionEpoch?: number;
}

export interface Member {
  id: string;
  /** A `declined` worker lacks the crawl's handler. */
  role: 'worker' | 'declined' | 'coordinator';
  /** Why it declined, when that is a fault such as a folder that cannot be written, rather than the handler. */
  fault?: string;
}

export interface Offer {
  host: string;
  /** How often it may be passed on by workers that already have a turn on the host. */
  passes: number;
}

export function offersOf(hosts: string[], lanes: number): Offer[] {
  return hosts.map((host) => ({ host, passes: lanes > 1 ? lanes + 2 : 0 }));
}

export interface Sweep {
  offers: Offer[];
  /** When another host is due, or -1. */
  nextInMs: number;
  /** URLs taken back from expired turns. */
  expired: number;
  ended: boolean;
}

/** What came of asking an origin for its robots.txt. */
export type RobotsRecord =
  | { kind: 'rules'; rules: RobotsRules }
  | { kind: 'unreachable'; detail?: string }
  | { kind: 'private-address' }
  | { kind: 'failed'; reason: FailReason; detail?: string; attempts: number };

export interface RobotsLookup {
  record?: RobotsRecord;
  /** How much longer the record holds; 0 when it is stale or missing. */
  freshMs: number;
  /** The caller is the one to fetch it. */
  mine: boolean;
}

export interface Snapshot {
  counts: Counts;
  sealed: boolean;
  ended: boolean;
  stop: '' | 'cancel' | 'max-time';
  /** Entries never claimed, sitemaps included. */
  waiting: number;
  leased: number;
  /** Leased or waiting for another try, on hosts that are not parked. */
  busy: number;
  budgetSpent: boolean;
  siteBudgetSpent: boolean;
  answeredHosts: number;
  parkedHosts: number;
  throttledHosts: number;
  heldUp?: HeldUp;
  members: Member[];
  peakWorkers: number;
  createdAt: number;
  progressAt: number;
  spentMs: number;
  now: number;
}

/** The most rows in each list of a `HostsView`. */
export const HOSTS_VIEWED = 1000;

export interface HostsView {
  /** `settled` is the host's, over all its turns. */
  turns: { host: string; leased: number; settled: number }[];
  throttled: string[];
  parked: string[];
}

/** The truth about a crawl. Every method is one atomic step, and throws `CrawlGoneError` if the crawl is gone. */
export interface Frontier {
  /** Nothing is claimed until `start` seals the seeding. */
  seed(batch: Batch): Promise<void>;
  /** Begins a run under `plan`: seals, lifts a stop, unparks hosts and looks at every site again. */
  start(plan: Plan): Promise<void>;
  /**
   * Changes the plan in mid-run, and gives the new one. Its limits apply from the next `start`. `change` may be called
   * again, on a newer plan or on its own result.
   */
  revise(change: (plan: Plan) => Plan): Promise<Plan>;
  cancel(): Promise<void>;
  plan(): Promise<Plan>;
  control(): Promise<Control>;
  /** Some of the scope's roots, from the given index on. */
  roots(from: number): Promise<string[]>;
  exchange(exchange: Exchange): Promise<Claim>;
  /** The worker's heartbeat: extends the leases of these turns. It never revives a lost turn, and works on a full Redis. */
  renew(tokens: string[]): Promise<void>;
  /** Marks `member` alive, expires leases, names up to `room` hosts that need a turn, and decides the end. */
  sweep(member: Member, room: number): Promise<Sweep>;
  leave(member: Member): Promise<void>;
  /** The right to fetch lasts as long as the turn that holds `token`. */
  robots(origin: string, token: string): Promise<RobotsLookup>;
  putRobots(origin: string, record: RobotsRecord, freshMs: number): Promise<void>;
  /** Removes the waiting entries that `unwanted` picks, a few at a time, and says how many. */
  drop(unwanted: (entry: Entry) => boolean): Promise<number>;
  snapshot(): Promise<Snapshot>;
  hosts(): Promise<HostsView>;
}
