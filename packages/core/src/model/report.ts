import type { BindingLimit } from './load.ts';
import type { ChangeCounts, HeldSite } from './round.ts';

import type { Symptoms } from './symptoms.ts';

/** The version of report.json and of the pages.jsonl beside it. */
export const REPORT_VERSION = 1;

export type CrawlState = 'running' | 'interrupted' | 'finished' | 'limited' | 'cancelled';

export type StoppedBy =
  'cancel' | 'max-time' | 'max-pages' | 'host-down' | 'max-frontier' | 'max-pages-per-site' | 'depth';

/** report.json. All that depends on timing is under `run`. */
export interface Report {
  version: number;
  name: string;
  /** Rounds count from 1. */
  round: number;
  /** The first few seeds. */
  seeds: string[];
  state: CrawlState;
  stoppedBy: StoppedBy | null;
  fetched: number;
  ok: number;
  redirects: number;
  errors: number;
  throttled: number;
  skipped: number;
  duplicates: number;
  remaining: number;
  /** Links dropped by `--max-frontier`. */
  dropped: number;
  handlerErrors: number;
  /** Fetched URLs by depth; orphans are under `none`. */
  byDepth: Record<string, number>;
  byStatus: Record<string, number>;
  /** Failed and skipped URLs by reason. */
  byReason: Record<string, number>;
  /** `absent` counts the sites that name no sitemap and have none at the usual paths, if there are any. */
  sitemaps: { read: number; failed: number; cut: number; outOfScope: number; absent?: number };
  /** With a baseline, once the reports have been written. */
  changes?: ChangeCounts;
  /** The sites whose last good pages were kept, once the reports have been written. */
  held?: HeldSite[];
  /** With a baseline: how many pages keep their last good line, since this round could not read them. */
  stale?: number;
  /** Equal for crawls that make the same line of the same response, so that one's lines can stand in the other. */
  fingerprint?: string;
  run: {
    startedAt: string;
    /** Time spent crawling, over all runs. */
    seconds: number;
    retries: number;
    /** The most workers that were alive at once. */
    workers: number;
    lastProgressAt: string;
  };
}

/** A cancel or `--max-time` only pauses a round. */
export function hasRoundEnded({ state, stoppedBy }: Report): boolean {
  return state === 'finished' || (state === 'limited' && stoppedBy !== 'max-time');
}

/** Why a live worker leaves a crawl alone, such as a folder that it cannot write. */
export interface WorkerFault {
  worker: string;
  fault: string;
}

/** A site whose next step waits, in strict order, for pages that are slow to answer. */
export interface HeldUp {
  site: string;
  /** One of the slow pages. */
  url: string;
  /** How many pages it waits for, and how many URLs wait behind them. */
  pages: number;
  waiting: number;
}

/** A crawl as it stands now. */
export interface Progress {
  report: Report;
  /** The metrics' `crawl` label. */
  label: string;
  /** Of `report.remaining`, how many URLs workers hold. */
  leased: number;
  /** Sitemaps that are queued or being read. `report.remaining` does not count them. */
  sitemapsWaiting: number;
  /** The ids of live workers, and of those that lack the crawl's handler. */
  workers: string[];
  declined: string[];
  /** Workers that left the crawl after a fault. They are in neither list above. */
  faults: WorkerFault[];
  /** Hosts that are paused or slowed by 429s or an outage, and hosts set aside as down. */
  throttledHosts: number;
  parkedHosts: number;
  /** Looked for only when few hosts are in work, since only then does it hold up the crawl. */
  heldUp?: HeldUp;
  /** Only while the crawl runs, and the workers have something to wait for. */
  limit?: BindingLimit;
  /** How many more URLs the run will request, as far as is known. */
  left: number;
  /** How long until `--max-time` ends the run. */
  maxTimeLeftMs?: number;
  /** Known only to the process that writes the crawl's folder. */
  symptoms?: Symptoms;
  /** Redis's memory; `limitBytes` is 0 without a `maxmemory`. */
  memory?: { usedBytes: number; limitBytes: number };
}

/** A kept round. The counts are those of its report.json. */
export interface RoundInfo
  extends Partial<Pick<Report, 'state' | 'stoppedBy' | 'fetched' | 'ok' | 'errors' | 'skipped'>> {
  round: number;
  startedAt?: string;
  endedAt?: string;
  /** Missing for a round that was compared with none. */
  changes?: ChangeCounts;
  /** How many pages kept their last good line. */
  stale: number;
  held: HeldSite[];
  /** By kind, the findings and those of them that were new. A kind without any is left out. */
  findings: Record<string, number>;
  newFindings: Record<string, number>;
  current: boolean;
  /** It is the last round that had no held site and no new finding under a gate, or that `accept` took. */
  accepted: boolean;
}

export interface Acceptance {
  round: number;
  /** The sites that were held, and now show what they answered. */
  sites: string[];
  /** How many findings are no longer new. */
  findings: number;
  /** The round's changes, with those of the sites that were held. */
  changes?: ChangeCounts;
}
