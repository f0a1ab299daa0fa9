import { authorityOf, type Credentials, type Url, type WebRequest, withoutWww } from '@trawl/core';
import type { CookieJar } from 'tough-cookie';
import { cookiePairs, jarOf, parseCookieFile } from './cookies.ts';
import { basicAuthorization } from './net/proxies.ts';

type Header = [name: string, value: string];

/** The transport frames the request, and refuses these from anyone else. */
const FRAMING = /^(?:connection|content-length|expect|keep-alive|transfer-encoding|upgrade)$/i;

/** Headers go out as Latin-1, so text is first spelled out in UTF-8 bytes. */
function asBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}

const named =
  (wanted: string) =>
  ([name]: Header): boolean =>
    name.toLowerCase() === wanted.toLowerCase();

/** Decides which headers a request carries. All that the user gave goes with trusted requests only. */
export class RequestHeaders {
  readonly #credentials: Credentials;
  readonly #standard: Header[];
  /** The standard headers that the user's do not replace. */
  readonly #remaining: Header[];
  readonly #untrusted: string[];
  readonly #trusted: string[];
  readonly #typedCookies: string[];
  readonly #fileCookies: CookieJar | undefined;
  readonly #typedAuthorization: boolean;

  constructor(userAgent: string, credentials: Credentials) {
    const typed = credentials.headers
      .filter(([name]) => !FRAMING.test(name))
      .map(([name, value]): Header => [name, asBytes(value)]);
    const isCookie = named('cookie');
    this.#credentials = credentials;
    this.#standard = [
      ['User-Agent', asBytes(userAgent)],
      ['Accept', 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8'],
      ['Accept-Encoding', 'gzip, deflate, br'],
    ];
    this.#remaining = this.#standard.filter(([name]) => !typed.some(named(name)));
    this.#untrusted = this.#standard.flat();
    this.#trusted = [...this.#remaining, ...typed.filter((header) => !isCookie(header))].flat();
    this.#typedCookies = typed.filter(isCookie).flatMap(([, value]) => value.split(/; */));
    this.#fileCookies = jarOf(parseCookieFile(credentials.cookieFile ?? ''));
    this.#typedAuthorization = typed.some(named('authorization'));
  }

  /** Flat: `[name, value, name, value, ...]`. */
  for({ url, trusted, cookies }: WebRequest): string[] {
    let headers = trusted ? this.#trusted : this.#untrusted;
    const user = trusted && !this.#typedAuthorization ? this.#userFor(url) : undefined;
    if (user !== undefined) headers = [...headers, 'Authorization', basicAuthorization(user)];
    const jar = trusted ? this.#fileCookies : undefined;
    const pairs = cookies === undefined && jar === undefined ? [] : cookiePairs(url, jar, cookies);
    if (pairs.length + this.#typedCookies.length === 0) return headers;
    const isReplaced = (typed: string): boolean => pairs.some((pair) => pair.startsWith(`${typed.split('=', 1)[0]}=`));
    const all = trusted ? [...this.#typedCookies.filter((typed) => !isReplaced(typed)), ...pairs] : pairs;
    return all.length === 0 ? headers : [...headers, 'Cookie', all.join('; ')];
  }

  /** What may be written down of a request. Any header from the user may be a secret. */
  shown({ url, trusted }: WebRequest): Header[] {
    return [['Host', authorityOf(url)], ...(trusted ? this.#remaining : this.#standard)];
  }

  #userFor(url: Url): string | undefined {
    const { seedUsers, user } = this.#credentials;
    const authority = withoutWww(authorityOf(url));
    return Object.hasOwn(seedUsers, authority) ? seedUsers[authority] : user;
  }
}
