import { crc32 } from 'node:zlib';
import type { WebSettings } from '@trawl/core';
import { type Answer, type Capture, parseRobots, parseUrl, type Redirect, type WebRequest } from '@trawl/core';
import type { Budget } from './body/held.ts';
import { chainAfter } from './cookies.ts';
import { sourceOf, textOf } from './html/charset.ts';
import { applyRobotsDirectives } from './html/microsyntax.ts';
import { MAX_HREF_LENGTH } from './html/resolver.ts';
import { scan } from './html/scan.ts';
import type { Head } from './net/transport.ts';
import type { RequestHeaders } from './request-headers.ts';
import { type Facts, factsOf, retryAfterMs } from './response-headers.ts';

/** What every exchange of one `Web` shares. */
export interface Reading {
  settings: WebSettings;
  agent: string;
  headers: RequestHeaders;
  budget: Budget;
}

/** The head of an answer, and the outcomes that it makes with each kind of body. */
export class Reply {
  readonly facts: Facts;
  readonly head: Head;
  readonly request: WebRequest;
  readonly reading: Reading;

  constructor(head: Head, request: WebRequest, reading: Reading) {
    this.facts = factsOf(head);
    this.head = head;
    this.request = request;
    this.reading = reading;
  }

  /** The outcome that the head alone gives. */
  bare(): Answer | Redirect {
    const { status } = this.head;
    if (status < 300 || status >= 400) return this.answer(this.facts.length ?? 0);
    const { location, setCookies, type, length = 0 } = this.facts;
    const redirect: Redirect = { kind: 'redirect', status, bytes: length };
    const to = location?.trim() ? parseUrl(location.slice(0, MAX_HREF_LENGTH), this.request.url) : undefined;
    const cookies = chainAfter(this.request.cookies, setCookies, this.request.url);
    if (type !== undefined) redirect.contentType = type;
    if (to !== undefined) redirect.to = to;
    if (cookies !== undefined) redirect.cookies = cookies;
    return redirect;
  }

  answer(bytes: number): Answer {
    const answer: Answer = { kind: 'answer', status: this.head.status, bytes };
    const wait = retryAfterMs(this.facts);
    if (this.facts.type !== undefined) answer.contentType = this.facts.type;
    if (wait !== undefined) answer.retryAfterMs = wait;
    return answer;
  }

  page(body: Buffer): Answer {
    const { agent, settings } = this.reading;
    const { type, untyped, charset, refresh, robotsTags } = this.facts;
    const source = sourceOf(body, charset);
    const page = scan(source, {
      url: this.request.url,
      xml: type === 'application/xhtml+xml',
      assets: settings.assets,
      agent,
      refresh,
      hash: '',
    });
    page.hash = hashOf(body, page.title);
    for (const value of robotsTags) applyRobotsDirectives(value, agent, page);
    const answer = this.answer(body.length);
    answer.page = page;
    if (untyped) answer.contentType = 'text/html';
    if (settings.capture !== 'none') answer.capture = { ...this.capture(body), html: textOf(body, source) };
    return answer;
  }

  robots(body: Buffer): Answer {
    const robots = parseRobots(body, this.reading.agent);
    robots.sitemaps = robots.sitemaps.flatMap((text) => parseUrl(text, this.request.url) ?? []);
    return { ...this.answer(body.length), robots };
  }

  capture(body: Buffer): Capture {
    const { headers, statusText } = this.head;
    const responseHeaders: Capture['responseHeaders'] = [];
    for (let i = 0; i < headers.length; i += 2) responseHeaders.push([headers[i] ?? '', headers[i + 1] ?? '']);
    return { requestHeaders: this.reading.headers.shown(this.request), statusText, responseHeaders, body };
  }
}

/**
 * It only tells pages apart, for under half of SHA-1's cost. Pages of one length that differ in one half alone would
 * have 32 bits between them, so the title goes into both halves.
 */
function hashOf(body: Buffer, title: string): string {
  const seed = crc32(title, body.length);
  const middle = body.length >> 1;
  const halves = [crc32(body.subarray(0, middle), seed), crc32(body.subarray(middle), seed)];
  return halves.map((half) => half.toString(16).padStart(8, '0')).join('');
}
