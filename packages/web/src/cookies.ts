import { isIP } from 'node:net';
import { hostOf, isHttps, pathOf, type Url } from '@trawl/core';
import { toughCookie } from './libraries.ts';

/** Without times, so that the same cookies always give the same text. A chain is over in moments. */
export type Cookie = [domain: string, path: string, name: string, value: string, subdomains: boolean, secure: boolean];

const MAX_COOKIE_BYTES = 4096;
const MAX_CHAIN_BYTES = 16 * 1024;
const SENDABLE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** curl's format: domain, subdomains, path, secure, expiry, name and value, with tabs between. */
export function parseCookieFile(text: string): Cookie[] {
  const cookies: Cookie[] = [];
  for (const written of Buffer.from(text.replace(/^\uFEFF/, ''))
    .toString('latin1')
    .split(/[\r\n]+/)) {
    const line = written.replace(/^[ \t]*(#HttpOnly_)?/, '');
    // Copying a file through an editor or a chat turns its tabs into spaces.
    const fields = line.split(line.includes('\t') ? '\t' : / +/);
    const [domain = '', subdomains = '', path = '', secure = '', expiry, name, ...rest] = fields;
    const value = rest.join(' ');
    if (line.startsWith('#') || name === undefined || !SENDABLE.test(name + value)) continue;
    if (Number(expiry) > 0 && Number(expiry) * 1000 < Date.now()) continue;
    const host = domain.toLowerCase().replace(/^\.|(?<=^[^:]*):\d+$/g, '');
    cookies.push([host, path || '/', name, value, /^true$/i.test(subdomains), /^true$/i.test(secure)]);
  }
  return cookies;
}

export function parseChain(chain: string | undefined): Cookie[] {
  return chain ? (JSON.parse(chain) as Cookie[]) : [];
}

/** The chain's cookies after an answer from `url` has set these. */
export function chainAfter(chain: string | undefined, setCookies: string[], url: Url): string | undefined {
  if (setCookies.length === 0) return chain;
  let cookies = parseChain(chain);
  for (const header of setCookies.slice(0, 100)) {
    const set = parseSetCookie(header, url);
    if (set === undefined) continue;
    cookies = cookies.filter((other) => !isSame(other, set.cookie));
    if (!set.expired) cookies.push(set.cookie);
  }
  const texts = cookies.map((cookie) => JSON.stringify(cookie));
  let size = texts.reduce((sum, text) => sum + text.length + 1, 1);
  while (size > MAX_CHAIN_BYTES) size -= (texts.shift() ?? '').length + 1;
  return texts.length === 0 ? undefined : `[${texts.sort().join()}]`;
}

/** The `name=value` pairs for a request. What the server has just set beats the user's cookie of that name. */
export function cookiePairs(url: Url, user: Cookie[], chain: Cookie[]): string[] {
  const fresh = chain.filter((cookie) => applies(cookie, url));
  const kept = user.filter((cookie) => applies(cookie, url) && !fresh.some(([, , name]) => name === cookie[2]));
  return [...kept, ...fresh]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([, , name, value]) => (name === '' ? value : `${name}=${value}`));
}

function isSame(a: Cookie, b: Cookie): boolean {
  return a[0] === b[0] && a[1] === b[1] && a[2] === b[2];
}

function isUnder(host: string, domain: string): boolean {
  return host.endsWith(`.${domain}`) && isIP(host) === 0;
}

function applies([domain, path, , , subdomains, secure]: Cookie, url: Url): boolean {
  const host = hostOf(url);
  if ((secure && !isHttps(url)) || !(host === domain || (subdomains && isUnder(host, domain)))) return false;
  const asked = pathOf(url);
  return asked.startsWith(path) && (path.endsWith('/') || '/?'.includes(asked.charAt(path.length)));
}

function parseSetCookie(header: string, url: Url): { cookie: Cookie; expired: boolean } | undefined {
  if (header.length > 2 * MAX_COOKIE_BYTES || !SENDABLE.test(header)) return undefined;
  const { Cookie: Parser, defaultPath, getPublicSuffix } = toughCookie();
  const parsed = Parser.parse(header, { loose: true });
  if (parsed === undefined || parsed.key.length + parsed.value.length > MAX_COOKIE_BYTES) return undefined;
  const host = hostOf(url);
  const domain = parsed.domain || host;
  // A site may widen a cookie to its own domain, but not to a public suffix or to another site.
  const isShareable = getPublicSuffix(domain, { allowSpecialUseDomain: true, ignoreError: true }) !== undefined;
  if (domain !== host && !(isUnder(host, domain) && isShareable)) return undefined;
  const path = parsed.path?.startsWith('/') ? parsed.path : defaultPath(pathOf(url).split('?', 1)[0]);
  const subdomains = Boolean(parsed.domain) && isShareable;
  return { cookie: [domain, path, parsed.key, parsed.value, subdomains, parsed.secure], expired: parsed.TTL() <= 0 };
}
