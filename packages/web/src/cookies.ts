import { type Cookie, hostOf, parseChain, pathOf, type SetCookie, type Url, type WebRequest } from '@trawl/core';
import type { CookieJar, Cookie as JarCookie } from 'tough-cookie';
import { toughCookie } from './libraries.ts';
import { withoutBrackets } from './net/address.ts';

const MAX_COOKIE_BYTES = 4096;
const MAX_COOKIES_PER_ANSWER = 100;
const SENDABLE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** `trim` would also take the byte 0xA0, which may end a UTF-8 character. */
const withoutSpaces = (text: string): string => text.replace(/^ +|(?<! ) +$/g, '');

/** `text` is a cookie's bytes, in Latin-1. */
export const isSendable = (text: string): boolean => SENDABLE.test(text);

/** curl's format: domain, subdomains, path, secure, expiry, name and value, with tabs between. */
export function parseCookieFile(text: string): Cookie[] {
  const cookies: Cookie[] = [];
  for (const written of Buffer.from(text.replace(/^\uFEFF/, ''))
    .toString('latin1')
    .split(/[\r\n]+/)) {
    const line = written.replace(/^[ \t]*(#HttpOnly_)?/, '');
    // Copying a file through an editor or a chat turns its tabs into spaces.
    const fields = line.split(line.includes('\t') ? '\t' : / +/);
    const [domain = '', subdomains = '', path = '', secure = '', expiry, name, ...rest] = fields.map(withoutSpaces);
    const value = withoutSpaces(rest.join(' '));
    if (line.startsWith('#') || name === undefined || !SENDABLE.test(name + value)) continue;
    // The fields are quoted or out of place, so no URL could match.
    if (path !== '' && !path.startsWith('/')) continue;
    if (Number(expiry) > 0 && Number(expiry) * 1000 < Date.now()) continue;
    const host = domain.toLowerCase().replace(/^\.|(?<=^[^:]*):\d+$/g, '');
    const cookie: Cookie = [host, path || '/', name, value, /^true$/i.test(subdomains), /^true$/i.test(secure)];
    if (/^[ \t]*#HttpOnly_/.test(written)) cookie[6] = true;
    cookies.push(cookie);
  }
  return cookies;
}

/** The cookies of these `Set-Cookie` headers that `url` may set. */
export function parseSetCookies(headers: string[], url: Url): SetCookie[] {
  return headers.slice(0, MAX_COOKIES_PER_ANSWER).flatMap((header) => parseSetCookie(header, url) ?? []);
}

/** A jar that holds these cookies, or none if there are none, so that tough-cookie is loaded only when needed. */
export function jarOf(cookies: Cookie[]): CookieJar | undefined {
  if (cookies.length === 0) return undefined;
  const library = toughCookie();
  const jar = new library.CookieJar();
  for (const [host, path, key, value, subdomains, secure] of cookies) {
    const domain = withoutBrackets(host).replace(/\.$/, '');
    // The memory store writes at once.
    void jar.store.putCookie(new library.Cookie({ domain, path, key, value, secure, hostOnly: !subdomains }));
  }
  return jar;
}

/** The `name=value` pairs for a request. Of one name, the site's jar beats the chain, which beats the user's file. */
export function cookiePairs({ url, cookies, jar = [] }: WebRequest, userJar: CookieJar | undefined): string[] {
  let sent: JarCookie[] = [];
  for (const source of [userJar, jarOf(parseChain(cookies)), jarOf(jar)]) {
    const newer = cookiesFor(url, source);
    sent = [...sent.filter((cookie) => !newer.some(({ key }) => key === cookie.key)), ...newer];
  }
  return sent.sort(toughCookie().cookieCompare).map((cookie) => cookie.cookieString());
}

function cookiesFor(url: Url, jar: CookieJar | undefined): JarCookie[] {
  // The jar unescapes a URL's path once, while a cookie's path is compared as written. It finds no host with a final dot.
  const asked = url.replaceAll('%', '%25').replace(/^(https?:\/\/[^/:]+)\.(?=[:/])/, '$1');
  return jar?.getCookiesSync(asked) ?? [];
}

function parseSetCookie(header: string, url: Url): SetCookie | undefined {
  if (header.length > 2 * MAX_COOKIE_BYTES || !SENDABLE.test(header)) return undefined;
  const { Cookie: Parser, defaultPath, domainMatch, getPublicSuffix } = toughCookie();
  const parsed = Parser.parse(header, { loose: true });
  if (parsed === undefined || parsed.key.length + parsed.value.length > MAX_COOKIE_BYTES) return undefined;
  const host = hostOf(url);
  const domain = parsed.domain || host;
  // A site may widen a cookie to its own domain, but not to a public suffix or to another site.
  const isShareable = getPublicSuffix(domain, { allowSpecialUseDomain: true, ignoreError: true }) !== undefined;
  if (domain !== host && !(domainMatch(host, domain) && isShareable)) return undefined;
  const path = parsed.path?.startsWith('/') ? parsed.path : defaultPath(pathOf(url).split('?', 1)[0]);
  const subdomains = Boolean(parsed.domain) && isShareable;
  const set: SetCookie = {
    cookie: [domain, path, parsed.key, parsed.value, subdomains, parsed.secure],
    setAt: Date.now(),
  };
  if (parsed.httpOnly) set.cookie[6] = true;
  const leftMs = parsed.TTL();
  if (leftMs !== Number.POSITIVE_INFINITY) set.expiresAt = set.setAt + Math.max(0, leftMs);
  return set;
}
