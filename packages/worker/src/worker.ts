import type {
  Baseline,
  Clock,
  Credentials,
  Log,
  Login,
  Observer,
  Plan,
  Processor,
  Renderer,
  Sink,
  StoredCrawl,
  Web,
  WebSettings,
} from '@trawl/core';
import { HostMemories } from './host-memory.ts';
import { RequestPool } from './request-pool.ts';
import { RobotsMemory } from './robots-memory.ts';

/** Writes the lines of the shards that a worker tends to the crawl's output. */
export interface LogWriting {
  /** Lasts until `signal` aborts. */
  run(signal: AbortSignal): Promise<void>;
  /** At the end of a run: writes what is left in every shard, since the worker that tended one may be gone. */
  flush(signal: AbortSignal): Promise<void>;
}

/** The seams that a worker is written against, and what its own command line says. */
export interface WorkerOptions {
  id: string;
  /** The most requests open at once, over all crawls. */
  concurrency: number;
  clock: Clock;
  log: Log;
  /** Whether to log each request. */
  verbose: boolean;
  observer?: Observer;
  /** The id of the handler on this worker's command line. */
  handler?: string;
  /** For a store that does not keep them. */
  credentials?: Credentials;
  /** Whether this worker's `--output` is the one that the crawl has. */
  hasOutput?(crawl: StoredCrawl, plan: Plan): Promise<boolean>;
  openLogWriting?(crawl: StoredCrawl, plan: Plan, tends: (shard: number) => boolean): Promise<LogWriting>;
  /** Gives a function that says how busy the main thread has been since its last call, from 0 to 1. */
  gaugeCpu?(): () => number;
  openWeb(settings: Omit<WebSettings, 'proxy' | 'concurrency'>): Web;
  /** Missing if this worker was given no password. */
  openLogin?(plan: Plan): Promise<Login>;
  /** For a crawl with a baseline, on a store that does not keep one. */
  openBaseline?(crawl: string): Promise<Baseline>;
  openProcessing(crawl: string, plan: () => Plan): Promise<{ processor: Processor; sink: Sink }>;
  /** Rejects with a `TrawlError` if this worker has no browser. */
  openRenderer?(): Promise<Renderer>;
}

/** What all crawls of one worker share, so that its memory does not grow with their number. */
export interface Worker extends WorkerOptions {
  pool: RequestPool;
  hostMemories: HostMemories;
  robotsMemory: RobotsMemory;
  /** Logs that the machine lacks descriptors, memory or ports, but not at every request. */
  warnOfOverload(detail: string): void;
}

const OVERLOAD_WARNING_MS = 60_000;

export function createWorker(options: WorkerOptions): Worker {
  const { clock, log } = options;
  let warnedAt = Number.NEGATIVE_INFINITY;
  return {
    ...options,
    pool: new RequestPool(options.concurrency),
    hostMemories: new HostMemories(),
    robotsMemory: new RobotsMemory(),
    warnOfOverload(detail: string): void {
      if (clock.now() - warnedAt < OVERLOAD_WARNING_MS) return;
      warnedAt = clock.now();
      log(
        'warn',
        `This machine cannot open another connection (${detail}), so requests are waiting. ` +
          'Raise "ulimit -n", or lower --concurrency.',
      );
    },
  };
}
