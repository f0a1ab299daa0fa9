import { isAscii, isUtf8 } from 'node:buffer';
import type { Failure, Header, RawResponse } from '@trawl/core';

/** Undoes a response's content codings, which the browser would not do for a body that it is handed. */
export type Decode = (raw: RawResponse, maxBytes: number) => { kind: 'read'; body: Buffer } | Failure;

/** A response as the browser is given it. */
export interface Resource {
  status: number;
  headers: Header[];
  body: Buffer;
}

/** Response headers that describe the transport, or would leave state in the browser or make it act by itself. */
const DROPPED_HEADERS = new Set([
  'alt-svc',
  'clear-site-data',
  'connection',
  'content-disposition',
  'content-encoding',
  'content-length',
  'nel',
  'report-to',
  'reporting-endpoints',
  'speculation-rules',
  'strict-transport-security',
  'transfer-encoding',
  'www-authenticate',
]);

/** All values of a header, joined. `name` is in lower case. */
export function headerOf(headers: Header[], name: string): string | undefined {
  const values = headers.filter(([key]) => key.toLowerCase() === name).map(([, value]) => value);
  return values.length === 0 ? undefined : values.join(', ');
}

export function withoutHeader(headers: Header[], name: string): Header[] {
  return headers.filter(([key]) => key.toLowerCase() !== name);
}

export function resourceOf({ status, responseHeaders }: RawResponse, body: Buffer): Resource {
  return { status, headers: responseHeaders.filter(([name]) => !DROPPED_HEADERS.has(name.toLowerCase())), body };
}

/** A page that does not give its type or charset is read as the crawler reads it: as HTML, and as UTF-8 if valid. */
export function documentOf(raw: RawResponse, body: Buffer): Resource {
  const headers = resourceOf(raw, body).headers.filter((header) => !sandboxes(header));
  const declared = headerOf(headers, 'content-type') ?? '';
  let type = /html/i.test(declared) ? declared : 'text/html';
  if (!/charset/i.test(type) && !isAscii(body) && isUtf8(body)) type += '; charset=utf-8';
  return { status: 200, headers: [...withoutHeader(headers, 'content-type'), ['Content-Type', type]], body };
}

/** A sandboxed document runs no script, not even the one that says when it is ready. */
function sandboxes([name, value]: Header): boolean {
  return name.toLowerCase() === 'content-security-policy' && /(^|[;,])\s*sandbox\b/i.test(value);
}
