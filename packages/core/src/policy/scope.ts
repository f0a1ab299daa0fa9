import { authorityOf, hostOf, isHttps, originOf, pathOf, type Url, withoutWww } from '../model/url.ts';
import type { Settings } from '../settings/settings.ts';
import { Fingerprints } from '../support/fingerprints.ts';
import { tldts } from '../support/public-suffixes.ts';

/** From a host to its site, the unit of order. */
export type SiteOf = (host: string) => string;

export function siteRule(scope: Settings['scope']): SiteOf {
  if (scope !== 'domain') return withoutWww;
  const { getDomain } = tldts();
  return (host) => getDomain(host, { allowPrivateDomains: true }) ?? withoutWww(host);
}

/**
 * A root's first character says where it came from: a seed, a seed of `trawl add`, or a seed's redirect. A `listed` seed
 * is one of a file that may be someone else's, so it does not name its host for `--private seeds`.
 */
const ROOT_MARKS = { seed: '+', added: '*', listedSeed: '-', listedAdded: '~', redirect: '>' };

export type RootSource = keyof typeof ROOT_MARKS;

export function namesHost(root: string): boolean {
  return root[0] === ROOT_MARKS.seed || root[0] === ROOT_MARKS.added;
}

/** What a seed, or the target of its redirect, adds to the scope, as the store keeps it. */
export function rootOf(url: Url, scope: Settings['scope'], source: RootSource): string {
  const path = pathOf(url).split('?', 1)[0] as string;
  return `${ROOT_MARKS[source]}${originOf(url)}${scope === 'path' ? path.slice(0, path.lastIndexOf('/') + 1) : '/'}`;
}

const INSIDE = 1;
const NAMED_HOST = 2;
const TRUSTS_HTTPS = 4;
const TRUSTS_HTTP = 8;
const SEEDED = 16;

/** Which URLs belong to the crawl, and which of them the user vouched for. */
export class Scope {
  readonly siteOf: SiteOf;
  readonly #kind: Settings['scope'];
  readonly #private: Settings['private'];
  readonly #marks = new Fingerprints();
  /** Most links share the origin of the one before. */
  #lastInside = '-';

  constructor(settings: Settings, siteOf: SiteOf) {
    this.siteOf = siteOf;
    this.#kind = settings.scope;
    this.#private = settings.private;
    for (const rule of settings.resolve) this.#mark(withoutWww(rule.slice(0, rule.indexOf(':'))), NAMED_HOST);
  }

  addRoot(root: string): void {
    const url = root.slice(1) as Url;
    const isSeed = root[0] !== ROOT_MARKS.redirect;
    this.#mark(this.#keyOf(url) + (this.#kind === 'path' ? pathOf(url) : ''), isSeed ? INSIDE | SEEDED : INSIDE);
    if (namesHost(root)) this.#mark(withoutWww(hostOf(url)), NAMED_HOST);
    if (root[0] !== ROOT_MARKS.seed && root[0] !== ROOT_MARKS.listedSeed) return;
    this.#mark(withoutWww(authorityOf(url)), isHttps(url) ? TRUSTS_HTTPS : TRUSTS_HTTPS | TRUSTS_HTTP);
  }

  contains(url: Url): boolean {
    if (this.#kind === 'all' || url.startsWith(this.#lastInside)) return true;
    const folder = this.#rootFolderOf(url, INSIDE);
    if (folder !== undefined) this.#lastInside = originOf(url) + folder;
    return folder !== undefined;
  }

  /**
   * Inside by a seed's own root. A root that came from a redirect proves nothing, since the store may have lost it
   * with its last writes, so a redirect to such a URL stores its root again.
   */
  isSeeded(url: Url): boolean {
    return this.#rootFolderOf(url, SEEDED) !== undefined;
  }

  /** Credentials go to the seeds' own hosts and ports, and never from https down to http. */
  trusts(url: Url): boolean {
    return this.#has(withoutWww(authorityOf(url)), isHttps(url) ? TRUSTS_HTTPS : TRUSTS_HTTP);
  }

  allowsPrivate(url: Url): boolean {
    return this.#private === 'allow' || (this.#private === 'seeds' && this.#has(withoutWww(hostOf(url)), NAMED_HOST));
  }

  #rootFolderOf(url: Url, mark: number): string | undefined {
    const key = this.#keyOf(url);
    const path = this.#kind === 'path' ? (pathOf(url).split('?', 1)[0] as string) : '/';
    for (let end = 1; end > 0; end = path.indexOf('/', end) + 1) {
      const folder = path.slice(0, end);
      if (this.#kind === 'all' || this.#has(this.#kind === 'path' ? key + folder : key, mark)) return folder;
    }
    return undefined;
  }

  #keyOf(url: Url): string {
    const host = hostOf(url);
    return this.siteOf(host) + authorityOf(url).slice(host.length);
  }

  #has(key: string, mark: number): boolean {
    return (Math.max(0, this.#marks.get(key)) & mark) !== 0;
  }

  #mark(key: string, mark: number): void {
    this.#marks.set(key, Math.max(0, this.#marks.get(key)) | mark);
  }
}
