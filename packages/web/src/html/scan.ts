import type { Link, Page, Url } from '@trawl/core';
import { entities } from '../libraries.ts';
import type { Source } from './charset.ts';
import { applyRobotsDirectives, refreshTarget, srcsetUrls } from './microsyntax.ts';
import { MAX_HREF_LENGTH, Resolver } from './resolver.ts';
import type { Interests } from './tokenizer.ts';
import { MAX_RAW_TEXT, rawAttribute, type Tag, type Visitor, walk } from './walk.ts';

export interface ScanOptions {
  url: Url;
  /** The page is XHTML, in which any element may close itself. */
  xml: boolean;
  assets: boolean;
  agent: string;
  /** The `Refresh` header. */
  refresh?: string;
  hash: string;
}

export const MAX_LINKS = 100_000;
/** Characters in all the URLs that are kept of a page, and in all that are resolved, repeats included. */
const MAX_KEPT = 10_000_000;
const MAX_RESOLVED = 100_000_000;
const MAX_TEXT = 200;
const MAX_TITLE = 500;

/** The scanner sees only the tags and attributes that are named here. */
const FOR_LINKS: Interests = {
  tags: {
    a: ['href', 'xlink:href', 'rel'],
    area: ['href', 'xlink:href', 'rel', 'alt'],
    base: ['href'],
    frame: ['src'],
    iframe: ['src'],
    img: ['alt'],
    link: ['href', 'rel'],
    meta: ['name', 'http-equiv', 'content'],
    title: [],
  },
  textOf: ['a'],
  contentOf: ['title'],
};
const FOR_ASSETS: Interests = {
  ...FOR_LINKS,
  tags: {
    ...FOR_LINKS.tags,
    img: ['alt', 'src', 'srcset'],
    input: ['type', 'src'],
    script: ['src'],
    source: ['srcset'],
    video: ['poster'],
  },
};
const ASSET_RELATIONS = /(?:^|\s)(?:stylesheet|icon|apple-touch-icon|preload|modulepreload)(?:\s|$)/i;
const NEEDS_DECODING = /[&\0\x80-\xff]/;
/** Text that needs neither decoding nor collapsing, as that of most links. */
const PLAIN_WORDS = /^[!-%'-~]+(?: [!-%'-~]+)*$/;
const NON_ASCII = /[\x80-\xff]/;
const NEEDS_COLLAPSING = /[^\S ]|^ | $| {2}/;

export function scan(source: Source, options: ScanOptions): Page {
  const first = new Scanner(source, options, undefined).run();
  // A base applies to the links before it too. That is rare, and a second pass is cheaper than holding them all back.
  return first.baseCameLate ? new Scanner(source, options, first.page.base).run().page : first.page;
}

class Scanner implements Visitor {
  readonly page: Page;
  baseCameLate = false;
  readonly #source: Source;
  readonly #options: ScanOptions;
  readonly #links = new Map<Url, Link>();
  readonly #assets = new Set<Url>();
  #resolver: Resolver;
  #hasBase: boolean;
  #hasTitle = false;
  #kept = 0;
  /** The link whose text is being read. */
  #anchor: Link | undefined;
  #text = '';
  #alt = '';

  constructor(source: Source, options: ScanOptions, knownBase: string | undefined) {
    const base = knownBase ?? options.url;
    const { hash } = options;
    this.#source = source;
    this.#options = options;
    this.#hasBase = knownBase !== undefined;
    this.#resolver = new Resolver(base, source.encoding);
    this.page = { title: '', links: [], assets: [], base, noindex: false, nofollow: false, linksCut: false, hash };
  }

  run(): this {
    const { url, refresh, xml, assets } = this.#options;
    const target = refresh === undefined ? undefined : refreshTarget(refresh);
    if (target !== undefined) this.#link(new Resolver(url, this.#source.encoding).resolve(target), false);
    walk(this.#source.utf8, xml, assets ? FOR_ASSETS : FOR_LINKS, this);
    this.end('a');
    return this;
  }

  start(tag: Tag, content: string, foreign: boolean): void {
    const { name } = tag;
    if (name === 'a' || name === 'area') this.#hyperlink(tag, foreign);
    else if (foreign) return;
    else if (name === 'iframe' || name === 'frame')
      this.#link(this.#resolve(this.#value(tag, 'src') || undefined), false);
    else if (name === 'meta') this.#meta(tag);
    else if (name === 'base') this.#base(this.#value(tag, 'href'));
    else if (name === 'title' && !this.#hasTitle) {
      this.#hasTitle = true;
      const written = this.#options.xml ? content.replace(/<!\[CDATA\[|\]\]>/g, '') : content;
      this.page.title = tidy(this.#decoded(written.slice(0, MAX_RAW_TEXT), false), MAX_TITLE);
    } else {
      if (name === 'img' && this.#anchor !== undefined) this.#alt ||= this.#value(tag, 'alt') ?? '';
      if (name === 'link' && /(?:^|\s)canonical(?:\s|$)/i.test(rawAttribute(tag, 'rel') ?? '')) {
        this.page.canonical ??= this.#resolve(this.#value(tag, 'href'));
      }
      if (this.#options.assets) for (const reference of this.#assetsOf(tag)) this.#asset(reference);
    }
  }

  end(name: string): void {
    if (name !== 'a' || this.#anchor === undefined) return;
    const text = this.#text;
    if (text.length <= MAX_TEXT && PLAIN_WORDS.test(text)) this.#anchor.text = text;
    else this.#anchor.text = tidy(this.#decoded(text, false), MAX_TEXT) || tidy(this.#alt, MAX_TEXT);
    this.#anchor = undefined;
  }

  text(raw: string): void {
    if (this.#anchor === undefined) return;
    this.#text += raw;
    if (this.#text.length >= MAX_RAW_TEXT) this.end('a');
  }

  #hyperlink(tag: Tag, foreign: boolean): void {
    this.end(tag.name);
    const href = this.#value(tag, 'href') ?? (foreign ? this.#value(tag, 'xlink:href') : undefined);
    const rel = rawAttribute(tag, 'rel');
    const link = this.#link(this.#resolve(href), rel !== undefined && /(?:^|[\s,])nofollow(?:[\s,]|$)/i.test(rel));
    if (link === undefined || link.text !== '') return;
    if (tag.name === 'area') link.text = tidy(this.#value(tag, 'alt') ?? '', MAX_TEXT);
    else this.#readTextOf(link);
  }

  #readTextOf(link: Link): void {
    this.#anchor = link;
    this.#text = this.#alt = '';
  }

  #meta(tag: Tag): void {
    const { agent } = this.#options;
    const name = rawAttribute(tag, 'name')?.trim().toLowerCase();
    if (name === 'robots' || name === agent) applyRobotsDirectives(this.#value(tag, 'content') ?? '', agent, this.page);
    if (rawAttribute(tag, 'http-equiv')?.toLowerCase() !== 'refresh') return;
    this.#link(this.#resolve(refreshTarget(this.#value(tag, 'content') ?? '')), false);
  }

  #base(href: string | undefined): void {
    if (href === undefined || this.#hasBase) return;
    this.#hasBase = true;
    const base = URL.parse(href.slice(0, MAX_HREF_LENGTH), this.#options.url);
    if (base === null || base.protocol === 'data:' || base.protocol === 'javascript:') return;
    base.hash = base.username = base.password = '';
    this.page.base = base.href;
    this.baseCameLate = this.#resolver.cost > 0;
    this.#resolver = new Resolver(base.href, this.#source.encoding);
  }

  *#assetsOf(tag: Tag): Generator<string | undefined> {
    const { name } = tag;
    const isImageButton = name === 'input' && rawAttribute(tag, 'type')?.toLowerCase() === 'image';
    if (name === 'img' || name === 'script' || isImageButton) yield this.#value(tag, 'src');
    if (name === 'img' || name === 'source') yield* srcsetUrls(this.#value(tag, 'srcset') ?? '');
    if (name === 'video') yield this.#value(tag, 'poster');
    if (name === 'link' && ASSET_RELATIONS.test(rawAttribute(tag, 'rel') ?? '')) yield this.#value(tag, 'href');
  }

  #asset(reference: string | undefined): void {
    const url = reference?.trim() ? this.#resolve(reference) : undefined;
    if (url === undefined || this.#assets.has(url) || !this.#hasRoom(url, this.#assets.size)) return;
    this.#assets.add(url);
    this.page.assets.push(url);
  }

  #link(url: Url | undefined, nofollow: boolean): Link | undefined {
    if (url === undefined) return undefined;
    let link = this.#links.get(url);
    if (link === undefined) {
      if (!this.#hasRoom(url, this.#links.size)) return undefined;
      link = nofollow ? { url, text: '', nofollow } : { url, text: '' };
      this.#links.set(url, link);
      this.page.links.push(link);
    } else if (!nofollow && link.nofollow) {
      delete link.nofollow;
    }
    return link;
  }

  #hasRoom(url: Url, count: number): boolean {
    this.#kept += url.length;
    if (count >= MAX_LINKS || this.#kept > MAX_KEPT) this.page.linksCut = true;
    return !this.page.linksCut;
  }

  #resolve(reference: string | undefined): Url | undefined {
    if (reference === undefined) return undefined;
    if (this.#resolver.cost > MAX_RESOLVED) this.page.linksCut = true;
    return this.page.linksCut ? undefined : this.#resolver.resolve(reference);
  }

  #value(tag: Tag, name: string): string | undefined {
    const raw = rawAttribute(tag, name);
    return raw === undefined ? undefined : this.#decoded(raw, true);
  }

  #decoded(raw: string, inAttribute: boolean): string {
    if (!NEEDS_DECODING.test(raw)) return raw;
    const text = (NON_ASCII.test(raw) ? Buffer.from(raw, 'latin1').toString() : raw).replaceAll('\0', '\uFFFD');
    if (!/&(?!amp;)/.test(text)) return text.replaceAll('&amp;', '&');
    return inAttribute ? entities().decodeHTMLAttribute(text) : entities().decodeHTML(text);
  }
}

function tidy(text: string, limit: number): string {
  const line = NEEDS_COLLAPSING.test(text) ? text.replace(/\s+/g, ' ').trim() : text;
  return line.length <= limit ? line : line.slice(0, limit).replace(/[\uD800-\uDBFF ]$/, '');
}
