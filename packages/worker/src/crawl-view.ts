import {
  type HostLimits,
  LinkFilter,
  NO_CREDENTIALS,
  originOf,
  type Plan,
  type Rules,
  Scope,
  type Settings,
  type ShardControl,
  type SiteQueues,
  type StoredCrawl,
  serverRateOf,
  siteRule,
  type Url,
  type Web,
  type WebStorage,
} from '@trawl/core';
import { CookieJars } from './cookie-jars.ts';
import { lacksHandler } from './decline.ts';
import type { Session } from './session.ts';
import type { Worker } from './worker.ts';

/** All that a worker derives from one revision of a crawl's plan. */
interface Revision {
  plan: Plan;
  filter: LinkFilter;
  hostLimits: Map<string, HostLimits>;
  web: Web;
}

/** How much of one shard a view has read. */
interface ShardCopy {
  queues: SiteQueues;
  rootCount: number;
  connectionEpoch: number;
  syncing?: Promise<void>;
}

/** A worker's copy of a crawl's plan, scope and cancel key. */
export class CrawlView implements Rules {
  readonly crawl: StoredCrawl;
  readonly cookies: CookieJars;
  /** With `--login`. */
  session: Session | undefined;
  readonly #worker: Worker;
  /** Keyed by their settings. An earlier one stays open for the requests that it has under way. */
  readonly #webs = new Map<string, Web>();
  #current: Revision;
  readonly scope: Scope;
  readonly #shards: ShardCopy[];
  #revision = -1;
  #stopped = false;
  #askedAt = Number.NEGATIVE_INFINITY;
  #refreshing: Promise<void> | undefined;
  /** The shard that was last heard from, and so the one to ask next. */
  #lastHeard = 0;
  #onHeard: ((askedAt: number) => void) | undefined;

  static async open(crawl: StoredCrawl, plan: Plan, worker: Worker): Promise<CrawlView> {
    const view = new CrawlView(crawl, plan, new Scope(plan.settings, siteRule(plan.settings.scope)), worker);
    // A page of any shard may link to a seed of any other.
    await Promise.all(crawl.shards.map((_, shard) => view.#readRoots(shard)));
    return view;
  }

  private constructor(crawl: StoredCrawl, plan: Plan, scope: Scope, worker: Worker) {
    this.crawl = crawl;
    this.scope = scope;
    this.#shards = crawl.shards.map(({ queues }) => ({ queues, rootCount: 0, connectionEpoch: 0 }));
    this.#worker = worker;
    this.#current = this.#revisionOf(plan);
    this.cookies = new CookieJars({
      store: crawl.cookies,
      siteOf: scope.siteOf,
      credentials: () =>
        this.filter.hasCredentials ? (this.plan.credentials ?? worker.credentials ?? NO_CREDENTIALS) : undefined,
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

  /** What the user's session keeps for a page's scripts. */
  storageFor(url: Url): WebStorage | undefined {
    if (!this.scope.trusts(url)) return undefined;
    const saved = (this.plan.credentials ?? this.#worker.credentials)?.storageState;
    return this.session?.current?.origins[originOf(url)] ?? saved?.origins[originOf(url)];
  }

  rateOf(host: string): number {
    const own = this.#current.hostLimits.get(host)?.rate;
    return (own === undefined ? this.settings.rate : own) ?? Number.POSITIVE_INFINITY;
  }

  serverRateOf(domain: string): number {
    return serverRateOf(this.plan, domain);
  }

  concurrencyOf(host: string): number {
    return this.#current.hostLimits.get(host)?.hostConcurrency ?? this.settings.hostConcurrency;
  }

  refresh(): Promise<void> {
    this.#refreshing ??= this.#hearFromAnyShard().finally(() => {
      this.#refreshing = undefined;
    });
    return this.#refreshing;
  }

  /** Resolves once the plan and the scope are at least as new as `control`, so no page is judged by older ones. */
  async observe(shard: number, control: ShardControl, askedAt: number): Promise<void> {
    const copy = this.#shards[shard] as ShardCopy;
    while (copy.syncing !== undefined && this.#lags(copy, control)) await copy.syncing;
    if (this.#lags(copy, control)) {
      copy.syncing = this.#sync(copy, control).finally(() => {
        copy.syncing = undefined;
      });
      await copy.syncing;
    }
    if (askedAt < this.#askedAt) return;
    this.#askedAt = askedAt;
    this.#stopped = control.stopped;
    this.#lastHeard = shard;
    this.#onHeard?.(askedAt);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#webs.values()].map((web) => web.close()));
  }

  /** The shard that is asked may be away, and then the next call to another answers for it. */
  #hearFromAnyShard(): Promise<void> {
    const since = this.#worker.clock.now();
    return new Promise((resolve, reject) => {
      this.#onHeard = (askedAt) => {
        if (askedAt >= since) resolve();
      };
      this.#readControl(this.#lastHeard).then(resolve, reject);
    });
  }

  /** A shard that is away is read again by its first sweep. */
  async #readRoots(shard: number): Promise<void> {
    const copied = await this.crawl.crossShard?.rootsIfAway(shard);
    if (copied === undefined) return this.#readControl(shard);
    for (const root of copied) this.scope.addRoot(root);
  }

  async #readControl(shard: number): Promise<void> {
    const askedAt = this.#worker.clock.now();
    await this.observe(shard, await (this.#shards[shard] as ShardCopy).queues.control(), askedAt);
  }

  #lags(copy: ShardCopy, { connectionEpoch, revision, rootCount }: ShardControl): boolean {
    if (connectionEpoch !== copy.connectionEpoch) return connectionEpoch > copy.connectionEpoch;
    return revision > this.#revision || rootCount > copy.rootCount;
  }

  async #sync(copy: ShardCopy, { connectionEpoch, revision, rootCount }: ShardControl): Promise<void> {
    const hasReconnected = connectionEpoch > copy.connectionEpoch;
    // A sole shard that lost a change of the plan is the truth. One of several gets the change back from the others.
    const isNewer = (): boolean => revision > this.#revision || (hasReconnected && this.#shards.length === 1);
    const plan = isNewer() ? await copy.queues.plan() : undefined;
    if (plan !== undefined && isNewer()) {
      this.#current = this.#revisionOf(plan);
      this.#revision = revision;
    }
    // If it lost roots, others may stand in their places.
    if (hasReconnected) copy.rootCount = 0;
    while (copy.rootCount < rootCount) {
      const roots = await copy.queues.roots(copy.rootCount);
      if (roots.length === 0) break;
      for (const root of roots) this.scope.addRoot(root);
      copy.rootCount += roots.length;
    }
    copy.connectionEpoch = connectionEpoch;
  }

  #revisionOf(plan: Plan): Revision {
    return { plan, filter: new LinkFilter(plan), hostLimits: new Map(plan.hostLimits), web: this.#webFor(plan) };
  }

  #webFor(plan: Plan): Web {
    const { userAgent, timeoutMs, maxBytes, maxDocumentBytes, insecure, resolve, assets, warc } = plan.settings;
    const given = plan.credentials ?? this.#worker.credentials ?? NO_CREDENTIALS;
    const credentials = plan.settings.login === null ? given : { ...given, user: undefined };
    const capture = warc ? 'all' : 'none';
    const allowLinkLocal = plan.settings.private === 'allow';
    const settings = {
      allowLinkLocal,
      userAgent,
      timeoutMs,
      maxBytes,
      maxDocumentBytes,
      insecure,
      resolve,
      assets,
      credentials,
      capture,
    } as const;
    const files = { hashesFiles: plan.hashesText, readsFiles: plan.settings.markdown };
    const key = JSON.stringify(settings);
    const web =
      this.#webs.get(key) ?? this.#worker.openWeb({ ...settings, routes: plan.settings.render !== 'off', ...files });
    this.#webs.set(key, web);
    return web;
  }
}
