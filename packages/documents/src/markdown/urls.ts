import { type Element, isElement } from '../tree/nodes.ts';
import { destination } from './escape.ts';

const SCHEMES = /^(?:https?|mailto|tel|ftp):/;
const MASKED_EMAIL = /\/cdn-cgi\/l\/email-protection#([\da-f]{4,})$/;
/** Where lazy loaders keep the real image while `src` holds a placeholder. */
const LAZY_SOURCES = ['data-src', 'data-lazy-src', 'data-original', 'data-lazy'];
const SOURCE_SETS = ['data-srcset', 'data-lazy-srcset', 'srcset'];

/** The absolute URL, ready to stand in a link. Nothing for a script, inline data or what is no URL. */
export function resolve(
  reference: string | undefined,
  base: string,
  clean?: (url: string) => string,
): string | undefined {
  if (reference === undefined) return undefined;
  // A base is parsed anew in each call.
  const url = URL.parse(reference, reference.startsWith('https://') ? undefined : base);
  if (url === null || !SCHEMES.test(url.href)) return undefined;
  if (url.href.includes('@')) {
    url.username = '';
    url.password = '';
  }
  const href = unmasked(url.href);
  return destination(clean ? clean(href) : href);
}

/** Cloudflare writes a `mailto:` link as hexadecimal bytes, XORed with the first, which is new in each response. */
function unmasked(href: string): string {
  const masked = href.includes('#') ? MASKED_EMAIL.exec(href)?.[1] : undefined;
  if (masked === undefined) return href;
  const [key = 0, ...bytes] = Buffer.from(masked, 'hex');
  return URL.parse(`mailto:${Buffer.from(bytes.map((byte) => byte ^ key))}`)?.href ?? href;
}

/** The image that a reader ends up seeing, as the page names it. Nothing for a tracking pixel. */
export function imageSource(image: Element): string | undefined {
  const { parent } = image;
  for (const name of LAZY_SOURCES) {
    const lazy = image.attribute(name);
    if (isAddress(lazy)) return lazy;
  }
  if (/^[01]$/.test(image.attribute('width') ?? '') && /^[01]$/.test(image.attribute('height') ?? '')) return undefined;
  const named = [lastCandidate(image.attribute('data-srcset')), image.attribute('src')].find(isAddress);
  if (named !== undefined) return named;
  const sources = isElement(parent) && parent.name === 'picture' ? parent.children.slice(0, 8).filter(isElement) : [];
  return [image, ...sources]
    .flatMap((source) => SOURCE_SETS.map((name) => lastCandidate(source.attribute(name))))
    .find(isAddress);
}

function isAddress(value: string | undefined): boolean {
  return value !== undefined && !/^\s*(?:data:|$|(?:true|false|\d)$)/.test(value);
}

/** The last image of a `srcset`, which is by custom the largest. A URL may hold commas, but not end in one. */
function lastCandidate(srcset: string | undefined): string | undefined {
  if (srcset === undefined) return undefined;
  const candidates = srcset.split(/,\s+|(?<=\s[\d.]{1,8}[wx]),/);
  return candidates.at(-1)?.trim().split(/\s/)[0];
}
