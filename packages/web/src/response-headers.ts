import { isUtf8 } from 'node:buffer';
import type { Head } from './net/transport.ts';

/** What the headers of an answer say. */
export interface Facts {
  /** The media type, in lower case. */
  type?: string;
  charset?: string;
  /** The type is missing or says nothing, so the body decides. */
  untyped: boolean;
  length?: number;
  /** In the order in which they were applied. */
  codings: string[];
  location?: string;
  refresh?: string;
  retryAfter?: string;
  date?: string;
  robotsTags: string[];
  setCookies: string[];
  /** The `Link` headers. */
  links: string[];
  etag?: string;
  lastModified?: string;
  /** A browser would save the body rather than show it. */
  isAttachment?: boolean;
  /** Who sent a bot challenge in place of the answer. */
  challenger?: string;
}

const MEDIA_TYPE = /^\s*([\w!#$%&'*+.^`|~-]{1,100}\/[\w!#$%&'*+.^`|~-]{1,100})/;
const CHALLENGE = /challenge|captcha/i;
const UNKNOWN_TYPES = new Set(['unknown/unknown', 'application/unknown', '*/*']);
/** What `new Response('...')` is given when its maker names no type. */
const FETCH_DEFAULT_TYPE = 'text/plain;charset=UTF-8';

export function factsOf({ headers, fromFetch }: Head): Facts {
  const facts: Facts = { untyped: true, codings: [], robotsTags: [], setCookies: [], links: [] };
  for (let i = 0; i < headers.length; i += 2) {
    const value = headers[i + 1] ?? '';
    switch (headers[i]?.toLowerCase()) {
      case 'content-type':
        readType(value, facts);
        if (fromFetch && value === FETCH_DEFAULT_TYPE) facts.untyped = true;
        break;
      case 'content-length':
        if (/^\d{1,15}\s*$/.test(value)) facts.length = Number(value);
        break;
      case 'content-encoding':
        if (!fromFetch) facts.codings.push(...(value.toLowerCase().match(/[^\s,]+/g) ?? []).slice(0, 100));
        break;
      case 'location':
        facts.location ??= urlText(value);
        break;
      case 'refresh':
        facts.refresh ??= urlText(value);
        break;
      case 'retry-after':
        facts.retryAfter ??= value.trim();
        break;
      case 'date':
        facts.date = value;
        break;
      case 'x-robots-tag':
        facts.robotsTags.push(value);
        break;
      case 'set-cookie':
        facts.setCookies.push(value);
        break;
      case 'link':
        facts.links.push(urlText(value));
        break;
      case 'etag':
        facts.etag = value.trim();
        break;
      case 'last-modified':
        facts.lastModified = value.trim();
        break;
      case 'content-disposition':
        facts.isAttachment = /^\s*attachment\s*(?:;|$)/i.test(value);
        break;
      case 'cf-mitigated':
        if (CHALLENGE.test(value)) facts.challenger = 'Cloudflare';
        break;
      case 'x-amzn-waf-action':
        if (CHALLENGE.test(value)) facts.challenger = 'AWS WAF';
        break;
      case 'x-vercel-mitigated':
        if (CHALLENGE.test(value)) facts.challenger = 'Vercel';
        break;
      case 'x-vercel-challenge-token':
        facts.challenger = 'Vercel';
        break;
    }
  }
  return facts;
}

function readType(value: string, facts: Facts): void {
  const type = MEDIA_TYPE.exec(value)?.[1]?.toLowerCase();
  if (type === undefined) return;
  const charset = /;\s*charset=["']?([^\s"';,]+)/i.exec(value)?.[1]?.toLowerCase();
  // Of repeated headers the last counts, and it inherits the charset of one with the same type.
  facts.charset = charset ?? (type === facts.type ? facts.charset : undefined);
  facts.type = type;
  facts.untyped = UNKNOWN_TYPES.has(type);
}

/** A header's raw bytes are UTF-8 if they can be; any others go back to the server as they came. */
function urlText(value: string): string {
  if (!/[\x80-\xff]/.test(value)) return value;
  const bytes = Buffer.from(value, 'latin1');
  if (isUtf8(bytes)) return bytes.toString();
  return value.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** A date is measured from the server's own `Date`, so that a wrong clock on either side does no harm. */
export function retryAfterMs({ retryAfter, date }: Facts): number | undefined {
  if (retryAfter === undefined) return undefined;
  if (/^\d+(\.\d+)?$/.test(retryAfter)) return Math.min(Math.ceil(Number(retryAfter) * 1000), Number.MAX_SAFE_INTEGER);
  const until = timeOf(retryAfter);
  return until === undefined ? undefined : Math.max(0, until - (timeOf(date ?? '') ?? Date.now()));
}

function timeOf(text: string): number | undefined {
  // `Date.parse` takes nearly anything, and reads the asctime form, which names no zone, as local time.
  if (!/\d\d:\d\d:\d\d/.test(text)) return undefined;
  const time = Date.parse(/:\d\d \d{4}$/.test(text) ? `${text} GMT` : text);
  return Number.isNaN(time) ? undefined : time;
}
