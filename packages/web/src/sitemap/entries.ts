import { parseUrl, type Sitemap, type Url } from '@trawl/core';
import { MAX_HREF_LENGTH } from '../html/resolver.ts';

export const MAX_SITEMAP_URLS = 50_000;
export const MAX_SITEMAP_BYTES = 50 * 1024 * 1024;

/** Gathers the distinct URLs of one sitemap, up to the protocol's limits. */
export class Entries {
  readonly sitemap: Sitemap = { pages: [], sitemaps: [], cut: false };
  /** Undefined until the content shows whether it is a sitemap at all. */
  recognised: boolean | undefined;
  readonly #base: Url;
  readonly #seen = new Set<Url>();
  #characters = 0;
  #refused = 0;

  constructor(base: Url) {
    this.#base = base;
  }

  get done(): boolean {
    return this.sitemap.cut || this.recognised === false;
  }

  /** Unless `relative`, a bare word is no URL: `www.example.com/a` is a mistake, not a path. */
  add(list: 'pages' | 'sitemaps', written: string, relative = false): void {
    const text = written.trim().slice(0, MAX_HREF_LENGTH);
    if (this.done || text === '' || !(relative || /^(?:https?:|\/)/i.test(text))) return;
    const url = parseUrl(text, this.#base);
    this.#characters += url?.length ?? 0;
    if (url === undefined) this.#refused++;
    const isNew = url !== undefined && !this.#seen.has(url);
    const isFull = isNew && this.#seen.size >= MAX_SITEMAP_URLS;
    if (isFull || this.#characters > MAX_SITEMAP_BYTES || this.#refused > MAX_SITEMAP_URLS) {
      this.sitemap.cut = true;
    } else if (isNew) {
      this.#seen.add(url);
      this.sitemap[list].push(url);
    }
  }
}

/** Takes a sitemap's text in pieces. */
export interface EntryParser {
  write(text: string): void;
  end(): void;
}
