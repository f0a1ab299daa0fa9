import { TrawlError } from '../model/errors.ts';
import type { Plan } from '../model/plan.ts';
import type { Progress } from '../model/report.ts';
import type { BaselineTable } from '../policy/baseline.ts';
import type { Blocklist } from './blocklist.ts';
import type { CookieStore } from './cookies.ts';
import type { Frontier } from './frontier.ts';
import type { Pacer } from './pacer.ts';
import type { Recipes } from './recipes.ts';
import type { RobotsStore } from './robots-store.ts';
import type { CrossShard } from './shards.ts';
import type { Offer, SiteQueues } from './site-queues.ts';
import type { NextTime, Timers } from './timers.ts';
import type { VisitLog } from './visit-log.ts';

/** The version of a crawl's state, in Redis and in the embedded store. */
export const STATE_VERSION = 3;

/** Carries "look at this host" to workers. Losing an offer only delays the crawl. */
export interface Turns {
  offer(offers: Offer[], shard: number): Promise<void>;
  /** At most how many of a shard's offers wait for a worker. */
  backlog(shard: number): Promise<number>;
  /** Hands offers to `begin` until `signal` aborts. It answers false for a host that it already has a turn on. */
  serve(begin: (host: string) => Promise<boolean>, signal: AbortSignal): Promise<void>;
}

/** The part of a crawl that holds some of its sites. It can be reached while other shards cannot. */
export interface Shard {
  queues: SiteQueues;
  robots: RobotsStore;
  visits: VisitLog;
}

export interface StoredCrawl {
  name: string;
  /** Random, and new when a name is used again. */
  id: string;
  frontier: Frontier;
  /** Indexed by `shardOf`. */
  shards: Shard[];
  /** Only with several shards. */
  crossShard?: CrossShard;
  pacer: Pacer;
  cookies: CookieStore;
  /** The store's own. */
  blocklist: Blocklist;
  /** Only in a shared store. Workers on one machine read the baseline from the crawl's folder. */
  baseline?: BaselineTable;
  /** Opened on first use, since only workers need it. */
  turns(): Promise<Turns>;
  /** Called by whoever holds the folder's lock, before a run. A local store then knows that no worker is alive. */
  takeOver(): Promise<void>;
  close(): Promise<void>;
}

export interface Store {
  /** Other machines can reach it, so it keeps the crawl's credentials for them. */
  shared: boolean;
  blocklist: Blocklist;
  recipes: Recipes;
  timers(nextTime: NextTime): Promise<Timers>;
  /** Each crawl's name, with a stamp that changes when a run starts. */
  list(): Promise<Map<string, string>>;
  open(name: string): Promise<StoredCrawl | undefined>;
  /** Opens the crawl if another process has just made it. */
  create(name: string, plan: Plan): Promise<StoredCrawl>;
  /** Removes the frontier, and leaves the recipe. */
  remove(name: string): Promise<void>;
  /** Ways in which the store is set up to lose a crawl. */
  warnings(): Promise<string[]>;
  /** As of the last call. */
  isReachable(): boolean;
  memory(): Promise<Progress['memory']>;
  close(): Promise<void>;
}

export class SeedsLostError extends TrawlError {
  constructor(name: string) {
    super(`Redis came back without the start of crawl "${name}". Run the command again, which stores its seeds anew.`);
  }
}

export class NewerFormatError extends TrawlError {}

export function checkStateVersion(name: string, version: number): void {
  if (version <= STATE_VERSION) return;
  throw new NewerFormatError(
    `Crawl "${name}" is stored in format ${version}, and this trawl reads up to ${STATE_VERSION}. Upgrade trawl.`,
  );
}
