import type { Batch } from '../model/batch.ts';
import type { Entry } from '../model/entry.ts';
import type { Counts } from '../model/lease.ts';
import type { WorkerLoad } from '../model/load.ts';
import type { FailReason } from '../model/outcome.ts';
import type { Plan } from '../model/plan.ts';
import type { HeldUp } from '../model/report.ts';
import type { Requeue } from '../model/requeue.ts';
import type { RobotsRules } from '../policy/robots.ts';

/** A process that has not swept for this long no longer counts as alive. */
export const MEMBER_MS = 5000;
/** A lease that is this old is a slow page. */
export const SLOW_LEASE_MS = 5000;
/** With more turns than this, one slow page does not hold up the crawl, and none is looked for. */
export const FEW_TURNS = 16;

/** What a worker must know before each request. */
export interface Control {
  /** Not yet sealed, cancelled, out of time, or ended. */
  stopped: boolean;
  ended: boolean;
  /** Grows with each change of the plan. It is the time of the change, so shards can tell whose plan is newer. */
  revision: number;
}

export interface Member {
  id: string;
  /** A `declined` worker lacks the crawl's handler. */
  role: 'worker' | 'declined' | 'coordinator';
  /** Why it declined, when that is a fault such as a folder that cannot be written, rather than the handler. */
  fault?: string;
  load?: WorkerLoad;
}

/** What came of asking an origin for its robots.txt. */
export type RobotsRecord =
  | { kind: 'rules'; rules: RobotsRules }
  | { kind: 'unreachable'; detail?: string }
  | { kind: 'private-address' }
  | { kind: 'failed'; reason: FailReason; detail?: string; attempts: number };

export interface Snapshot {
  counts: Counts;
  sealed: boolean;
  ended: boolean;
  stop: '' | 'cancel' | 'max-time';
  /** Entries never claimed, sitemaps included. */
  waiting: number;
  /** Those of them that are within `--depth` and their site's page limit. */
  fetchable: number;
  leased: number;
  /** Leased or waiting for another try, on hosts that are not parked. */
  busy: number;
  budgetSpent: boolean;
  siteBudgetSpent: boolean;
  answeredHosts: number;
  parkedHosts: number;
  throttledHosts: number;
  heldUp?: HeldUp;
  /** `claimed`: URLs that have been leased, less the skipped. */
  shards: { claimed: number; waiting: number; leased: number }[];
  /** In a partial reading: how many shards did not answer, and are missing from every figure. */
  awayShards?: number;
  members: Member[];
  peakWorkers: number;
  createdAt: number;
  progressAt: number;
  spentMs: number;
  /** When `--max-time` ends the run; 0 for never. */
  deadline: number;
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

export interface Reading {
  /** Leaves out a shard that does not answer, instead of waiting for it. Never for a decision that lasts. */
  partial: boolean;
}

/** Control of a whole crawl, over all its shards. Every method throws `CrawlGoneError` if the crawl is gone. */
export interface Frontier {
  /** Nothing is claimed until `start` seals the seeding. */
  seed(batch: Batch): Promise<void>;
  /** Queues more seeds in a sealed crawl, and says how many were new. */
  add(batch: Batch): Promise<number>;
  /** Queues settled URLs again and withdraws their lines. Says how many: a line is only ever taken back once. */
  requeue(requeues: Requeue[]): Promise<number>;
  /** The URLs that are known and not settled. It is no atomic step, so while workers run it may miss or repeat some. */
  waiting(): AsyncIterable<Entry>;
  /** Begins a run under `plan`: seals, lifts a stop, unparks hosts and looks at every site again. */
  start(plan: Plan): Promise<void>;
  /**
   * Changes the plan in mid-run, and gives the new one. Its limits apply from the next `start`. `change` may be called
   * again, on a newer plan or on its own result.
   */
  revise(change: (plan: Plan) => Plan): Promise<Plan>;
  cancel(): Promise<void>;
  plan(): Promise<Plan>;
  control(reading?: Reading): Promise<Control>;
  /** For a member that does no work: marks it alive, and lets a stopped crawl end even if no worker is left. */
  attend(member: Member): Promise<{ ended: boolean }>;
  leave(member: Member): Promise<void>;
  /** Removes the waiting entries that `unwanted` picks, a few at a time, and says how many. */
  drop(unwanted: (entry: Entry) => boolean): Promise<number>;
  snapshot(reading?: Reading): Promise<Snapshot>;
  hosts(reading?: Reading): Promise<HostsView>;
}
