import type { Link } from '../model/outcome.ts';
import type { Plan } from '../model/plan.ts';
import { hostOf, MAX_URL_LENGTH, pathOf, type Url, withoutRoute } from '../model/url.ts';
import { Pattern, StepBudget } from './pattern/pattern.ts';

const MAX_HOST_LENGTH = 253;

/** `--include`, `--exclude` and `--drop-param`. A match that cannot end in bounded time throws a `TrawlError`. */
export class LinkFilter {
  /** The user gave credentials, so there is a session that a link could end. */
  readonly hasCredentials: boolean;
  readonly #include: Pattern[];
  readonly #exclude: Pattern[];
  readonly #dropped: Pattern | undefined;
  readonly #firstSeeds: string[];

  constructor({ settings, addedExcludes, seeds, credentialFlags }: Plan) {
    this.hasCredentials = credentialFlags.length > 0;
    this.#firstSeeds = seeds.first;
    const budget = new StepBudget();
    const excludes = [...settings.exclude, ...addedExcludes];
    this.#include = settings.include.map((source) => new Pattern(source, `--include '${source}'`, budget));
    this.#exclude = excludes.map((source) => new Pattern(source, `--exclude '${source}'`, budget));
    const names = settings.dropParam.map((name) => name.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '[^=]*'));
    const name = `--drop-param '${settings.dropParam.join(',')}'`;
    this.#dropped = names.length > 0 ? new Pattern(`^(?:${names.join('|')})(?:=|$)`, name, budget) : undefined;
  }

  includes(url: Url): boolean {
    return this.#include.length === 0 || this.#include.some((pattern) => pattern.test(url));
  }

  /** No DNS name is longer, and a store's keys could not hold one. */
  canQueue(url: Url): boolean {
    return url.length <= MAX_HOST_LENGTH || hostOf(url).length <= MAX_HOST_LENGTH;
  }

  /** A sitemap that is a seed has been read as one, under another identity than the sitemap would be queued with. */
  wantsSitemap(url: Url): boolean {
    return this.canQueue(url) && !this.#firstSeeds.includes(url);
  }

  excludes(url: Url): boolean {
    return !this.canQueue(url) || (this.#exclude.length > 0 && this.#exclude.some((pattern) => pattern.test(url)));
  }

  /** Leaves the other parameters exactly as they were written. */
  clean(url: Url): Url {
    const dropped = this.#dropped;
    if (dropped === undefined) return url;
    const served = withoutRoute(url);
    const question = served.indexOf('?');
    if (question < 0) return url;
    const parameters = served.slice(question + 1).split('&');
    const kept = parameters.filter(
      (parameter) => !dropped.test(parameter.replace(/%5B/gi, '[').replace(/%5D/gi, ']'), url),
    );
    const query = kept.length === 0 ? '' : `?${kept.join('&')}`;
    return (url.slice(0, question) + query + url.slice(served.length)) as Url;
  }

  cleanAll(urls: Url[]): Url[] {
    return this.#dropped === undefined ? urls : [...new Set(urls.map((url) => this.clean(url)))];
  }

  cleanLinks(links: Link[]): Link[] {
    return this.#dropped === undefined ? links : rewriteLinks(links, (url) => this.clean(url));
  }
}

/** Links that become equal are joined. */
export function rewriteLinks(links: Link[], rewrite: (url: Url) => Url): Link[] {
  const distinct = new Map<Url, Link>();
  for (const link of links) {
    const url = rewrite(link.url);
    const first = distinct.get(url);
    if (first === undefined) distinct.set(url, { ...link, url });
    else if (!link.nofollow) first.nofollow = undefined;
  }
  return [...distinct.values()];
}

/** A URL that is too long, or whose path says one thing over and over, as a relative link on an error page makes. */
export function isTrap(url: Url): boolean {
  if (url.length > MAX_URL_LENGTH) return true;
  const segments = (pathOf(url).split('?', 1)[0] as string).slice(1).split('/');
  if (segments.length < 4) return false;
  const times = new Map<string, number>();
  for (const segment of segments) {
    const count = (times.get(segment) ?? 0) + 1;
    // Dates, map tiles and hashed folders repeat short numbers in good faith.
    if (count >= (/^[\da-f]{1,3}$/.test(segment) && /\d/.test(segment) ? 8 : 4)) return true;
    times.set(segment, count);
  }
  return false;
}
