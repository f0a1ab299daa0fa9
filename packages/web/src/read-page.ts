import { type Failure, isBinary, type RawResponse, readerOf, type ScannedPage, stepsThroughDates } from '@trawl/core';
import { decodeBody } from './body/codings.ts';
import { free } from './body/free.ts';
import { hashOf } from './body/hash.ts';
import { isHtmlType, looksLikeDownload, SNIFF_BYTES } from './body/sniff.ts';
import { sourceOf, textOf } from './html/charset.ts';
import { gistOf } from './html/gist.ts';
import { applyRobotsDirectives } from './html/microsyntax.ts';
import { blankPage, scan } from './html/scan.ts';
import { Refusal } from './net/transport.ts';
import { factsOf } from './response-headers.ts';

export interface ReadOptions {
  maxBytes: number;
  /** The name by which robots meta tags know the crawler. */
  agent: string;
  assets: boolean;
  related?: boolean;
  /** Whether a link keeps its route. See `parseUrl`. */
  routes?: boolean;
  /** Whether a file that was sent as a page goes to its reader. */
  readsFiles?: boolean;
}

export interface ReadResponse {
  kind: 'read';
  /** With its content codings undone. */
  body: Buffer;
  /** For a file that has a reader, it holds only what the headers say. */
  page?: ScannedPage;
  /** For such a file, its row in `READERS`. */
  reader?: string;
  /** A page or a text file as UTF-8, with any byte order mark. It is `body` itself unless that is in another encoding. */
  utf8?: Buffer;
  /** The body as text, for HTML. It is decoded when this is called. */
  html(): string | undefined;
  /** Frees an inflated body now, which saves garbage collection. After it, `body`, `utf8` and `html` must not be used. */
  release(): void;
}

/** Decompresses a response and, if it is a page, scans it. It does no I/O, so any thread may call it. */
export function readResponse(raw: RawResponse, options: ReadOptions): ReadResponse | Failure {
  const { status, statusText } = raw;
  // A loop, since `flat` alone took 1% of a small page's CPU.
  const headers: string[] = [];
  for (const [name, value] of raw.responseHeaders) headers.push(name, value);
  const facts = factsOf({ status, statusText, headers });
  let body: Buffer;
  try {
    const wire = Buffer.from(raw.body.buffer, raw.body.byteOffset, raw.body.length);
    body = decodeBody(wire, raw.codings, options.maxBytes);
  } catch (error) {
    if (!(error instanceof Refusal) || error.reason === 'private-address') throw error;
    // Without a length, a compressed stream that stops short is the only sign of a broken connection.
    const stopsShort = error.message === 'unexpected end of file' && facts.length === undefined;
    return { kind: 'failed', reason: stopsShort ? 'truncated' : error.reason, detail: error.message, status };
  }
  const release = (): void => {
    if (body.buffer !== raw.body.buffer) free(body);
  };
  const isDownload = looksLikeDownload(body);
  const isMistaken = isDownload && raw.isPage && options.readsFiles;
  const reader = isMistaken ? readerOf(undefined, '', body.toString('latin1', 0, SNIFF_BYTES)) : raw.reader;
  if (reader !== undefined) {
    const page = blankPage(raw.url, hashOf(raw, body, ''));
    for (const value of facts.robotsTags) applyRobotsDirectives(value, options.agent, page);
    const utf8 = isBinary(reader) ? undefined : sourceOf(body, facts.charset).utf8;
    return { kind: 'read', body, page, reader, utf8, html: () => undefined, release };
  }
  if (isDownload) return { kind: 'read', body, html: () => undefined, release };
  if (!raw.isPage) {
    const html = (): string | undefined => (isHtmlType(facts.type) ? textOf(sourceOf(body, facts.charset)) : undefined);
    return { kind: 'read', body, html, release };
  }

  const source = sourceOf(body, facts.charset);
  const page = scan(source, {
    url: raw.url,
    xml: facts.type === 'application/xhtml+xml',
    assets: options.assets,
    related: options.related,
    routes: options.routes,
    agent: options.agent,
    linkHeaders: facts.links,
    refresh: facts.refresh,
    hash: '',
  });
  page.hash = hashOf(raw, body, page.title);
  if (stepsThroughDates(raw.url, page)) page.gist = gistOf(source);
  for (const value of facts.robotsTags) applyRobotsDirectives(value, options.agent, page);
  return { kind: 'read', body, page, utf8: source.utf8, html: () => textOf(source), release };
}
