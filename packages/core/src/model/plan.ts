import type { Credentials } from '../seams/web.ts';
import { type Settings, storedSettings } from '../settings/settings.ts';
import type { Url } from './url.ts';

export interface HostLimits {
  rate?: number | null;
  hostConcurrency?: number;
}

/** What `trawl set` may change of the whole crawl's pace. */
export interface CrawlPace extends HostLimits {
  serverRate?: Settings['serverRate'];
}

export interface PlannedBaseline {
  /** Random. It ties the copy in the crawl's folder to this crawl. */
  id: string;
  /** This is a round after the first, so its lines stay out of the view until it has ended. */
  staged: boolean;
  /** So do its Markdown and screenshots. Only a fleet without an output cannot keep those apart. */
  stagesFiles: boolean;
}

/** All that is stored about how to run a crawl. */
export interface Plan {
  settings: Settings;
  /** `digest` does not depend on the seeds' order. With `named`, only those seeds count for `--private seeds`. */
  seeds: { count: number; digest: string; first: string[]; named?: Url[] };
  /** Only in a shared store, and only until the crawl has finished. */
  credentials?: Credentials;
  /** The flags that gave credentials, so that a local store can ask for them again. */
  credentialFlags: string[];
  /** The id of the handler that a worker must have. Never a path to load. */
  handler?: string;
  /** `--output`, as it was given. Only for messages: each process names the place itself. */
  output?: string;
  /** The round began with several shards, or detached. See `writesByShard`. */
  hasShardWriters?: boolean;
  baseline?: PlannedBaseline;
  /** The round's number, from the second on. */
  round?: number;
  /** Pages get a hash of their main text, so that this round or the next can tell what changed. */
  hashesText?: boolean;
  /** From `trawl set`. */
  addedExcludes: string[];
  hostLimits: [host: string, limits: HostLimits][];
  /** The command's own pace, where `trawl set` has changed it. A `--refresh` that still says so keeps the change. */
  paceBeforeSet?: CrawlPace;
  /** The round has ended once and been reported, whatever was queued since. */
  isReported?: boolean;
}

/** Reads a stored plan. A setting that was added after it was stored gets its default. */
export function parsePlan(stored: string): Plan {
  const plan: Plan = JSON.parse(stored);
  return { ...plan, settings: storedSettings(plan.settings) };
}

/** Whether workers write the shards' lines to the output. Otherwise the coordinator does, which shows them sooner. */
export function writesByShard({ hasShardWriters, output, settings }: Plan): boolean {
  return hasShardWriters === true && output !== undefined && settings.trimResults;
}

const SERVER_RATE_FACTOR = 10;

/** Requests a second to one server of `domain`. The default leaves room for a pace that `trawl set` gave one host. */
export function serverRateOf({ settings, hostLimits }: Plan, domain: string): number {
  if (settings.serverRate !== 'auto') return settings.serverRate ?? Number.POSITIVE_INFINITY;
  let highest = SERVER_RATE_FACTOR * (settings.rate ?? Number.POSITIVE_INFINITY);
  for (const [host, { rate }] of hostLimits) {
    if (rate === undefined || !`.${host}`.endsWith(`.${domain}`)) continue;
    highest = Math.max(highest, rate ?? Number.POSITIVE_INFINITY);
  }
  return highest;
}

export const NO_CREDENTIALS: Credentials = { headers: [], seedUsers: {} };

/** The limits that a store enforces, with -1 for none. */
export interface Limits {
  depth: number;
  maxPages: number;
  maxPagesPerSite: number;
  maxFrontier: number;
  hostConcurrency: number;
  /** `--order fast`: within a tier, a step need not wait for the one before. */
  fast: boolean;
}

export function limitsOf({ settings }: Plan): Limits {
  return {
    depth: settings.depth ?? -1,
    maxPages: settings.maxPages ?? -1,
    maxPagesPerSite: settings.maxPagesPerSite ?? -1,
    maxFrontier: settings.maxFrontier ?? -1,
    hostConcurrency: settings.hostConcurrency,
    fast: settings.order === 'fast',
  };
}
