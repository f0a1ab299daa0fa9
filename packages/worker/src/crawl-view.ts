import {
  type Clock,
  type Control,
  type Credentials,
  type HostLimits,
  LinkFilter,
  type Log,
  NO_CREDENTIALS,
  type Observer,
  type Plan,
  type Processor,
  type Rules,
  Scope,
  type Settings,
  type Sink,
  type StoredCrawl,
  siteRule,
  type Web,
  type WebSettings,
} from '@trawl/core';
import type { Pool } from './pool.ts';

interface Keep {
  processor: Processor;
  sink: Sink;
}

/** What a worker process brings to every crawl. */
export interface WorkerParts {
  id: string;
  pool: Pool;
  clock: Clock;
  log: Log;
  /** Whether to log each request. */
  verbose: boolean;
  observer?: Observer;
  /** The id of the handler on this worker's command line. */
  handler?: string;
  /** For a store that does not keep them. */
  credentials?: Credentials;
  createWeb(settings: Omit<WebSettings, 'proxy' | 'concurrency'>): Web;
  openProcessing(name: string, plan: () => Plan): Promise<Keep>;
}

/** No request starts on a copy of the cancel key that is older. */
const CONTROL_MS = 250;

/** A worker's copy of a crawl's plan, scope and cancel key. */
export class CrawlView implements Rules {
  readonly crawl: StoredCrawl;
  scope: Scope;
  readonly keep: Keep;
  settings!: Settings;
  filter!: LinkFilter;
  web!: Web;
  /** No request may start: the crawl is stopped, or now needs a handler that this worker lacks. */
  stopped = false;
  ended = false;
  declined = false;
  readonly #parts: WorkerParts;
  readonly #webs = new Map<string, Web>();
  #hostLimits = new Map<string, HostLimits>();
  #revision = -1;
  #era = 0;
  #askedAt = Number.NEGATIVE_INFINITY;
  #refreshing: Promise<void> | undefined;
  #syncing: Promise<void> | undefined;

  static async open(crawl: StoredCrawl, plan: Plan, parts: WorkerParts): Promise<CrawlView> {
    const scope = new Scope(plan.settings, await siteRule(plan.settings.scope));
    const view = new CrawlView(crawl, scope, await parts.openProcessing(crawl.name, () => plan), parts);
    view.#adopt(plan);
    return view;
  }

  private constructor(crawl: StoredCrawl, scope: Scope, keep: Keep, parts: WorkerParts) {
    this.crawl = crawl;
    this.scope = scope;
    this.keep = keep;
    this.#parts = parts;
  }

  get isFresh(): boolean {
    return this.#parts.clock.now() - this.#askedAt < CONTROL_MS;
  }

  rateOf(host: string): number {
    const own = this.#hostLimits.get(host)?.rate;
    return (own === undefined ? this.settings.rate : own) ?? Number.POSITIVE_INFINITY;
  }

  concurrencyOf(host: string): number {
    return this.#hostLimits.get(host)?.hostConcurrency ?? this.settings.hostConcurrency;
  }

  refresh(): Promise<void> {
    this.#refreshing ??= (async () => {
      const askedAt = this.#parts.clock.now();
      await this.observe(await this.crawl.frontier.control(), askedAt);
    })().finally(() => {
      this.#refreshing = undefined;
    });
    return this.#refreshing;
  }

  /** Resolves once the plan and the scope are at least as new as `control`, so no page is judged by older ones. */
  async observe(control: Control, askedAt: number): Promise<void> {
    while (this.#lags(control)) {
      if (this.#syncing) {
        await this.#syncing;
        continue;
      }
      this.#syncing = this.#sync(control).finally(() => {
        this.#syncing = undefined;
      });
      await this.#syncing;
      break;
    }
    if (askedAt < this.#askedAt) return;
    this.#askedAt = askedAt;
    this.stopped = control.stopped || this.declined;
    this.ended = control.ended;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#webs.values()].map((web) => web.close()));
    await this.keep.processor.close();
    await this.keep.sink.close();
  }

  #lags({ era = 0, revision, rootCount }: Control): boolean {
    if (era !== this.#era) return era > this.#era;
    return revision > this.#revision || rootCount > this.scope.rootCount;
  }

  /** In a new era all is read again: a root that only this worker remembered would never be stored a second time. */
  async #sync({ era = 0, revision, rootCount }: Control): Promise<void> {
    const { frontier } = this.crawl;
    const anew = era > this.#era;
    if (anew || revision > this.#revision) {
      this.#adopt(await frontier.plan());
      this.#revision = revision;
    }
    const scope = anew ? new Scope(this.settings, this.scope.siteOf) : this.scope;
    while (scope.rootCount < rootCount) {
      const roots = await frontier.roots(scope.rootCount);
      if (roots.length === 0) break;
      for (const root of roots) scope.addRoot(root);
    }
    this.scope = scope;
    this.#era = era;
  }

  #adopt(plan: Plan): void {
    const { userAgent, timeoutMs, maxBytes, insecure, resolve, assets, warc } = plan.settings;
    this.settings = plan.settings;
    this.filter = new LinkFilter(plan);
    this.declined = lacksHandler(plan, this.#parts);
    this.#hostLimits = new Map(plan.hostLimits);
    const credentials = plan.credentials ?? this.#parts.credentials ?? NO_CREDENTIALS;
    const capture = warc ? 'all' : 'none';
    const settings = { userAgent, timeoutMs, maxBytes, insecure, resolve, assets, credentials, capture } as const;
    // An earlier one stays open for the requests that it has under way.
    const key = JSON.stringify(settings);
    this.web = this.#webs.get(key) ?? this.#parts.createWeb(settings);
    this.#webs.set(key, this.web);
  }
}

export function lacksHandler(plan: Plan, parts: WorkerParts): boolean {
  return plan.handler !== undefined && plan.handler !== parts.handler;
}
