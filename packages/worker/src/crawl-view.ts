import {
  type Control,
  type HostLimits,
  LinkFilter,
  NO_CREDENTIALS,
  type Plan,
  type Rules,
  Scope,
  type Settings,
  type StoredCrawl,
  siteRule,
  type Web,
} from '@trawl/core';
import { CookieJars } from './cookie-jars.ts';
import { lacksHandler } from './decline.ts';
import type { Worker } from './worker.ts';

/** All that a worker derives from one revision of a crawl's plan. */
interface Revision {
  plan: Plan;
  filter: LinkFilter;
  hostLimits: Map<string, HostLimits>;
  web: Web;
}

/** A worker's copy of a crawl's plan, scope and cancel key. */
export class CrawlView implements Rules {
  readonly crawl: StoredCrawl;
  readonly cookies: CookieJars;
  readonly #worker: Worker;
  /** Keyed by their settings. An earlier one stays open for the requests that it has under way. */
  readonly #webs = new Map<string, Web>();
  #current: Revision;
  #scope: Scope;
  #revision = -1;
  #connectionEpoch = 0;
  #stopped = false;
  #askedAt = Number.NEGATIVE_INFINITY;
  #refreshing: Promise<void> | undefined;
  #syncing: Promise<void> | undefined;

  static async open(crawl: StoredCrawl, plan: Plan, worker: Worker): Promise<CrawlView> {
    return new CrawlView(crawl, plan, new Scope(plan.settings, await siteRule(plan.settings.scope)), worker);
  }

  private constructor(crawl: StoredCrawl, plan: Plan, scope: Scope, worker: Worker) {
    this.crawl = crawl;
    this.#scope = scope;
    this.#worker = worker;
    this.#current = this.#revisionOf(plan);
    this.cookies = new CookieJars({
      store: crawl.cookies,
      siteOf: scope.siteOf,
      credentials: () => (this.filter.hasCredentials ? (this.plan.credentials ?? worker.credentials) : undefined),
    });
  }

  get plan(): Plan {
    return this.#current.plan;
  }

  get settings(): Settings {
    return this.#current.plan.settings;
  }

  get filter(): LinkFilter {
    return this.#current.filter;
  }

  get web(): Web {
    return this.#current.web;
  }

  get scope(): Scope {
    return this.#scope;
  }

  /** The crawl now needs a handler that this worker lacks. */
  get declined(): boolean {
    return lacksHandler(this.plan, this.#worker);
  }

  /** No request may start. */
  get stopped(): boolean {
    return this.#stopped || this.declined;
  }

  get controlAgeMs(): number {
    return this.#worker.clock.now() - this.#askedAt;
  }

  rateOf(host: string): number {
    const own = this.#current.hostLimits.get(host)?.rate;
    return (own === undefined ? this.settings.rate : own) ?? Number.POSITIVE_INFINITY;
  }

  concurrencyOf(host: string): number {
    return this.#current.hostLimits.get(host)?.hostConcurrency ?? this.settings.hostConcurrency;
  }

  refresh(): Promise<void> {
    this.#refreshing ??= this.#readControl().finally(() => {
      this.#refreshing = undefined;
    });
    return this.#refreshing;
  }

  /** Resolves once the plan and the scope are at least as new as `control`, so no page is judged by older ones. */
  async observe(control: Control, askedAt: number): Promise<void> {
    while (this.#syncing !== undefined && this.#lags(control)) await this.#syncing;
    if (this.#lags(control)) {
      this.#syncing = this.#sync(control).finally(() => {
        this.#syncing = undefined;
      });
      await this.#syncing;
    }
    if (askedAt < this.#askedAt) return;
    this.#askedAt = askedAt;
    this.#stopped = control.stopped;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#webs.values()].map((web) => web.close()));
  }

  async #readControl(): Promise<void> {
    const askedAt = this.#worker.clock.now();
    await this.observe(await this.crawl.frontier.control(), askedAt);
  }

  #lags({ connectionEpoch: epoch = 0, revision, rootCount }: Control): boolean {
    if (epoch !== this.#connectionEpoch) return epoch > this.#connectionEpoch;
    return revision > this.#revision || rootCount > this.#scope.rootCount;
  }

  /** After a reconnection all is read again: a root that only this worker remembered would never be stored again. */
  async #sync({ connectionEpoch: epoch = 0, revision, rootCount }: Control): Promise<void> {
    const { frontier } = this.crawl;
    const hasReconnected = epoch > this.#connectionEpoch;
    if (hasReconnected || revision > this.#revision) {
      this.#current = this.#revisionOf(await frontier.plan());
      this.#revision = revision;
    }
    const scope = hasReconnected ? new Scope(this.settings, this.#scope.siteOf) : this.#scope;
    while (scope.rootCount < rootCount) {
      const roots = await frontier.roots(scope.rootCount);
      if (roots.length === 0) break;
      for (const root of roots) scope.addRoot(root);
    }
    this.#scope = scope;
    this.#connectionEpoch = epoch;
  }

  #revisionOf(plan: Plan): Revision {
    return { plan, filter: new LinkFilter(plan), hostLimits: new Map(plan.hostLimits), web: this.#webFor(plan) };
  }

  #webFor(plan: Plan): Web {
    const { userAgent, timeoutMs, maxBytes, insecure, resolve, assets, warc } = plan.settings;
    const credentials = plan.credentials ?? this.#worker.credentials ?? NO_CREDENTIALS;
    const capture = warc ? 'all' : 'none';
    const settings = { userAgent, timeoutMs, maxBytes, insecure, resolve, assets, credentials, capture } as const;
    const key = JSON.stringify(settings);
    const web = this.#webs.get(key) ?? this.#worker.openWeb({ ...settings, routes: plan.settings.render !== 'off' });
    this.#webs.set(key, web);
    return web;
  }
}
