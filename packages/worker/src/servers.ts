import { isIP } from 'node:net';
import { type Clock, hostOf, tldts, type Url, withoutWww } from '@trawl/core';
import { LRUCache } from 'lru-cache';
import type { CrawlView } from './crawl-view.ts';
import { Permits } from './permits.ts';
import { type ServerHost, ServerLimiter } from './server-limiter.ts';

const MAX_DOMAINS = 10_000;

/** ICANN's suffixes only, so `github.io` and `blogspot.com` are one domain each. */
function domainOf(host: string): string {
  const name = withoutWww(host).replace(/\.$/, '');
  if (!mayBeSubdomain(name)) return name;
  return tldts().getDomain(name) ?? name;
}

function mayBeSubdomain(name: string): boolean {
  return name.indexOf('.') !== name.lastIndexOf('.') && isIP(name) === 0;
}

/** One crawl's limiters for the servers that a worker has hosts of. A server is a registrable domain at an address. */
export class Servers {
  readonly #view: CrawlView;
  readonly #clock: Clock;
  readonly #onFault: (error: unknown) => void;
  readonly #open = new Map<string, ServerLimiter>();
  readonly #keys = new WeakMap<ServerLimiter, string>();
  /** Whether each name is a domain of which this worker has met a subdomain. Names that are neither are left out. */
  readonly #hasSubdomains = new LRUCache<string, boolean>({ max: MAX_DOMAINS });

  constructor(view: CrawlView, clock: Clock, onFault: (error: unknown) => void) {
    this.#view = view;
    this.#clock = clock;
    this.#onFault = onFault;
  }

  /**
   * A domain and its `www.` cannot reach the default limit by themselves. They are counted only once a subdomain has
   * been met, which saves the store a second pacer for each site of an ordinary crawl.
   */
  mayLimit(host: string): boolean {
    if (this.#view.settings.serverRate !== 'auto') return true;
    const name = withoutWww(host);
    return this.#hasSubdomains.get(name) ?? mayBeSubdomain(name);
  }

  /** The key of the URL's server, if it needs a limiter. */
  async identify(url: Url): Promise<{ domain: string; key: string } | undefined> {
    const host = hostOf(url);
    const domain = domainOf(host);
    if (domain !== withoutWww(host).replace(/\.$/, '')) this.#hasSubdomains.set(domain, true);
    else if (!this.#hasSubdomains.has(domain)) this.#hasSubdomains.set(domain, false);
    if (!this.mayLimit(host)) return undefined;
    // Without an address, as behind a proxy, the domain counts as one server. No host name has an @.
    return { domain, key: `${domain}@${(await this.#view.web.addressOf?.(url)) ?? ''}` };
  }

  /** The caller adds its host to the limiter's `hosts` at once, and calls `leave` later. */
  limiterOf({ domain, key }: { domain: string; key: string }): ServerLimiter {
    const known = this.#open.get(key);
    if (known !== undefined) return known;
    const [view, clock] = [this.#view, this.#clock];
    const permits = new Permits({ pacer: view.crawl.pacer, crawlId: view.crawl.id, host: key, clock });
    const rate = (): number => view.serverRateOf(domain);
    const limiter = new ServerLimiter({ domain, permits, clock, rate, onFault: this.#onFault });
    this.#open.set(key, limiter);
    this.#keys.set(limiter, key);
    return limiter;
  }

  async leave(limiter: ServerLimiter, host: ServerHost): Promise<void> {
    if (!limiter.hosts.delete(host) || limiter.hosts.size > 0) return;
    this.#open.delete(this.#keys.get(limiter) as string);
    await limiter.release();
  }
}
