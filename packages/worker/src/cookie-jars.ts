import { hash } from 'node:crypto';
import {
  authorityOf,
  type Cookie,
  type CookieStore,
  type Credentials,
  cookieKey,
  Fingerprints,
  hostOf,
  isExpired,
  isForHost,
  type Lease,
  markOf,
  parseChain,
  type SetCookie,
  type SiteOf,
  type Url,
} from '@trawl/core';
import { cookiesIn, jarChange } from './policy/jar-changes.ts';

const CHAIN_KEEP_MS = 24 * 3_600_000;

/** One site's cookies, as they stood just before a request. */
export interface Jar {
  key: string;
  site: string;
  held: SetCookie[];
}

interface CookieJarsOptions {
  store: CookieStore;
  siteOf: SiteOf;
  /** Missing when the user gave none. */
  credentials(): Credentials | undefined;
}

/** A crawl's cookies, which the fleet shares: a jar for each site, and those of each redirect chain. */
export class CookieJars {
  readonly #options: CookieJarsOptions;
  readonly #sitesWithCookies = new Fingerprints();
  readonly #digests = new WeakMap<Credentials, string>();

  constructor(options: CookieJarsOptions) {
    this.#options = options;
  }

  /** Whether the host's site is known to set cookies. The frontier passes that on, so no other site costs a store call. */
  expects(host: string): boolean {
    return this.#sitesWithCookies.get(this.#options.siteOf(host)) >= 0;
  }

  expect(host: string): void {
    this.#sitesWithCookies.add(this.#options.siteOf(host));
  }

  /** Whether the jar must be read before a request. The user's own session may be renewed at any time. */
  mayHold(url: Url, { trusted }: { trusted: boolean }): boolean {
    if (this.expects(hostOf(url))) return true;
    const given = trusted ? this.#options.credentials() : undefined;
    return (given?.cookieFile ?? given?.storageState) !== undefined;
  }

  /** Each login has jars of its own, so that a late answer to an ended session cannot spoil the new one. */
  async open(url: Url, { trusted, sessionId }: { trusted: boolean; sessionId?: string }): Promise<Jar> {
    const { store, siteOf, credentials } = this.#options;
    const host = hostOf(url);
    const site = siteOf(host);
    // A session that credentials opened goes only where they go, and new credentials start with an empty jar.
    const given = trusted ? credentials() : undefined;
    const owner = sessionId ?? (given ? this.#digestOf(given) : 'jar');
    const key = cookieKey(site, `${owner}:${site}${authorityOf(url).slice(host.length)}`);
    return { key, site, held: cookiesIn(await store.read(key)) };
  }

  async save({ key, site, held }: Jar, received: SetCookie[]): Promise<void> {
    const change = jarChange(held, received, Date.now());
    if (change === undefined) return;
    this.#sitesWithCookies.add(site);
    // Without an expiry, since a full Redis with a `volatile-` policy would evict the jar and end a login's session.
    await this.#options.store.write(key, change);
  }

  /** The cookies that the hops before this lease set. */
  async chainOf({ note, from }: Lease): Promise<string | undefined> {
    if (!note.chainHasCookies || from === null) return note.cookies;
    return (await this.#options.store.read(this.#chainKey(from))).cookies;
  }

  /** Keeps a chain's cookies for the target of the redirect at `url`. */
  saveChain(url: Url, cookies: string): Promise<void> {
    return this.#options.store.write(this.#chainKey(url), { cookies }, CHAIN_KEEP_MS);
  }

  /**
   * Puts into a jar what another site of a redirect chain set for it, as a sign-on host does for its domain. A session
   * of the user's is never replaced that way.
   */
  async adoptChain(url: Url, from: Url, chain: string): Promise<void> {
    const { siteOf, credentials } = this.#options;
    const host = hostOf(url);
    if (credentials() !== undefined || siteOf(hostOf(from)) === siteOf(host)) return;
    const setAt = Date.now();
    const forHost = parseChain(chain).filter((cookie) => isForHost(cookie, host));
    if (forHost.length === 0) return;
    await this.save(
      await this.open(url, { trusted: false }),
      forHost.map((cookie) => ({ cookie, setAt })),
    );
  }

  #chainKey(redirecting: Url): string {
    return cookieKey(this.#options.siteOf(hostOf(redirecting)), `chain:${markOf(redirecting)}`);
  }

  #digestOf(credentials: Credentials): string {
    const digest = this.#digests.get(credentials) ?? hash('sha256', JSON.stringify(credentials), 'hex').slice(0, 8);
    this.#digests.set(credentials, digest);
    return digest;
  }
}

export function liveCookies({ held }: Jar): Cookie[] {
  const now = Date.now();
  return held.filter((each) => !isExpired(each, now)).map(({ cookie }) => cookie);
}
