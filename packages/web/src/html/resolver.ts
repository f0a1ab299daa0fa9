import { originOf, parseUrl, type Url } from '@trawl/core';
import { encodeQuery } from './charset.ts';

/** Well past the longest URL that is crawled, so that one cut here is still reported as too long. */
export const MAX_HREF_LENGTH = 16 * 1024;

const SEGMENT = "(?!\\.|%2[eE])[\\w.~!$&'()*+,;=:@%-]*";
/** A path and query that the URL parser would leave as they are. */
const PLAIN = new RegExp(`^${SEGMENT}(?:/${SEGMENT})*(?:\\?[\\w.~!$&()*+,;=:@%/?-]*)?$`);
/** No Punycode, and no number at the end. */
const PLAIN_NAME = '(?:(?!xn--)[a-z0-9-]{1,63}\\.){0,8}(?!xn--)[a-z][a-z0-9-]{0,62}';
const OCTET = '(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
/** Not one that may be the default. */
const PLAIN_PORT = ':(?!80/|443/)(?:[1-9]\\d{0,3}|[1-5]\\d{4}|6[0-4]\\d{3})';
/** A scheme, host and port that the parser would leave as they are. */
const PLAIN_ORIGIN = new RegExp(`^https?://(?:${PLAIN_NAME}|(?:${OCTET}\\.){3}${OCTET})(?:${PLAIN_PORT})?/`);
const SCHEME = /^[a-z][a-z0-9+.-]*:/i;
const HTTP_SCHEME = /^https?:/i;
/** No such host exists, and the time that Punycode takes grows with the square of the length. */
const HUGE_HOST = /^(?:https?:[/\\]*|[/\\]{2,})(?![/\\])[^/\\?]{1000}/i;
const NON_ASCII = /[^\0-\x7f]/;
/** A refused URL throws, which takes as long as parsing this many characters. */
const REFUSAL_COST = 1000;

/** Resolves the references of one page, as `parseUrl` does, but for queries in a legacy charset. */
export class Resolver {
  /** The work done so far, in characters. */
  cost = 0;
  readonly base: string;
  readonly #encoding: () => string;
  /** Empty when the base is not an http(s) URL without credentials, which turns the short cuts off. */
  readonly origin: string = '';
  readonly #folder: string = '';

  /** `base` is absolute, as the URL parser spells it, and has no fragment. */
  constructor(base: string, encoding: () => string) {
    this.base = base;
    this.#encoding = encoding;
    if (!/^https?:\/\/[^/@]+\//.test(base)) return;
    const query = base.indexOf('?');
    this.origin = originOf(base as Url);
    this.#folder = base.slice(0, base.lastIndexOf('/', query < 0 ? base.length : query) + 1);
  }

  /** As `resolve`, but keeps a route. See `parseUrl`. */
  resolveWithRoute(reference: string): Url | undefined {
    const url = this.resolve(reference);
    const fragment = reference.indexOf('#');
    // Most fragments are anchors, which are not worth a second parse.
    const mark = reference[fragment + 1];
    if (url === undefined || fragment < 0 || (mark !== '/' && mark !== '!')) return url;
    return parseUrl(reference.slice(fragment, fragment + MAX_HREF_LENGTH), url, { routes: true });
  }

  resolve(reference: string): Url | undefined {
    const fragment = reference.indexOf('#');
    const href = fragment < 0 ? reference : reference.slice(0, fragment);
    // The `#` goes to the parser, because white space before it is part of the URL.
    const url = this.#plain(href) ?? this.#parsed(fragment < 0 ? href : `${href}#`);
    if (url === undefined) return undefined;
    this.cost += url.length;
    return (url.length > MAX_HREF_LENGTH ? url.slice(0, MAX_HREF_LENGTH) : url) as Url;
  }

  /** Most references need only joining, which takes a fifth of the parser's time. */
  #plain(href: string): string | undefined {
    const { origin } = this;
    if (origin === '' || href.length > 2048) return undefined;
    if (href === '') return this.base;
    if (href[0] === '/') return href[1] !== '/' && PLAIN.test(href) ? origin + href : undefined;
    if (SCHEME.test(href)) {
      const hasPlainOrigin = PLAIN_ORIGIN.test(href) || (href[origin.length] === '/' && href.startsWith(origin));
      return hasPlainOrigin && PLAIN.test(href) ? href : undefined;
    }
    let folder = this.#folder;
    let at = href.startsWith('./') ? 2 : 0;
    for (; href.startsWith('../', at); at += 3) {
      if (folder.length > origin.length + 1) folder = folder.slice(0, folder.lastIndexOf('/', folder.length - 2) + 1);
    }
    const rest = href.slice(at);
    return href[0] !== '?' && PLAIN.test(rest) ? folder + rest : undefined;
  }

  #parsed(written: string): string | undefined {
    if (SCHEME.test(written) && !HTTP_SCHEME.test(written)) return undefined;
    let href = written;
    if (href.length > 1000) {
      href = href.replace(/^[\0- ]+|[\t\n\r]+/g, '').slice(0, MAX_HREF_LENGTH);
      if (HUGE_HOST.test(href)) return undefined;
    }
    const query = href.indexOf('?');
    if (query >= 0 && NON_ASCII.test(href))
      href = href.slice(0, query) + encodeQuery(href.slice(query), this.#encoding());
    const url = parseUrl(href, this.base);
    this.cost += this.base.length + (url === undefined ? REFUSAL_COST : 0);
    return url;
  }
}
