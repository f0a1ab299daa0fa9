import type { Link, ScannedPage, Url } from '@trawl/core';
import { assetReferences } from './assets.ts';
import type { Source } from './charset.ts';
import { isShell, isSoft404, type Outline } from './emptiness.ts';
import { actionOf } from './link-action.ts';
import {
  applyRobotsDirectives,
  headerLinks,
  isCanonical,
  isRelated,
  refreshTarget,
  type TypedLink,
} from './microsyntax.ts';
import { MAX_HREF_LENGTH, Resolver } from './resolver.ts';
import { FOR_ASSETS, FOR_LINKS } from './scan-interests.ts';
import { attributeOf, decoded, tidy } from './text.ts';
import { MAX_LINK_TEXT, MAX_RAW_TEXT, rawAttribute, type Tag, type Visitor, walk } from './walk.ts';

interface ScanOptions {
  url: Url;
  /** The page is XHTML, in which any element may close itself. */
  xml: boolean;
  assets: boolean;
  related?: boolean;
  /** Whether a link keeps its route, as it does with `--render`. */
  routes?: boolean;
  agent: string;
  /** The `Link` headers. */
  linkHeaders?: string[];
  /** The `Refresh` header. */
  refresh?: string;
  hash: string;
}

const MAX_LINKS = 100_000;
/** Characters in all the URLs that are kept of a page, and in all that are resolved, repeats included. */
const MAX_KEPT = 10_000_000;
const MAX_RESOLVED = 100_000_000;
const MAX_TITLE = 500;

/** Cloudflare's stand-in for a `mailto:` link, which its script turns back. */
const MASKED_EMAIL = '/cdn-cgi/l/email-protection';

export function scan(source: Source, options: ScanOptions): ScannedPage {
  const first = new Scanner(source, options, undefined).run();
  // A base applies to the links before it too. That is rare, and a second pass is cheaper than holding them all back.
  return first.baseCameLate ? new Scanner(source, options, first.page.base).run().page : first.page;
}

/** With the fields that most pages get later, since each new shape makes V8 compile the scanner again. */
export function blankPage(base: string, hash: string): ScannedPage {
  return {
    title: '',
    links: [],
    assets: [],
    base,
    noindex: false,
    nofollow: false,
    linksCut: false,
    hash,
    canonical: undefined,
    soft404: undefined,
    shell: undefined,
    gist: undefined,
  };
}

class Scanner implements Visitor {
  /** Without one that stays alive, a collection between pages would drop V8's hidden class and the optimised code. */
  static readonly idle = new Scanner(
    { utf8: Buffer.alloc(0), encoding: () => 'utf-8' },
    { url: 'http://localhost/' as Url, xml: false, assets: false, agent: '', hash: '' },
    undefined,
  );

  readonly page: ScannedPage;
  baseCameLate = false;
  readonly #source: Source;
  readonly #options: ScanOptions;
  readonly #links = new Map<Url, Link>();
  readonly #assets = new Set<Url>();
  #resolver: Resolver;
  #hasBase: boolean;
  #hasTitle = false;
  #hasScript = false;
  /** The first two `h1`, as written. */
  readonly #headings: string[] = [];
  #inHeading = false;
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
    this.page = blankPage(base, hash);
  }

  run(): this {
    const { url, refresh, xml, assets, related, linkHeaders = [] } = this.#options;
    const target = refresh === undefined ? undefined : refreshTarget(refresh);
    if (target !== undefined) this.#link(new Resolver(url, this.#source.encoding).resolve(target), false);
    const { utf8, encoding } = this.#source;
    const text = walk(utf8, xml, assets ? FOR_ASSETS : FOR_LINKS, this);
    this.end('a');
    for (const header of related ? linkHeaders : []) {
      for (const link of headerLinks(header)) this.#typedLink(link, new Resolver(url, encoding));
    }
    const headings = [this.page.title, ...this.#headings.map((heading) => tidy(decoded(heading, 'text'), MAX_TITLE))];
    const outline: Outline = { utf8, xml, text, headings, linkCount: this.#links.size, hasScript: this.#hasScript };
    if (isSoft404(outline)) this.page.soft404 = true;
    else if (isShell(outline, { mayRender: this.#options.routes === true })) this.page.shell = true;
    return this;
  }

  start(tag: Tag, content: string, foreign: boolean): void {
    const { name } = tag;
    if (this.#options.assets)
      for (const reference of assetReferences(tag, content, { foreign })) this.#asset(reference);
    if (name === 'a' || name === 'area') this.#hyperlink(tag, foreign);
    else if (foreign) return;
    else if (name === 'iframe' || name === 'frame')
      this.#link(this.#resolve(attributeOf(tag, 'src') || undefined), false);
    else if (name === 'meta') this.#meta(tag);
    else if (name === 'base') this.#base(attributeOf(tag, 'href'));
    else if (name === 'title' && !this.#hasTitle) {
      this.#hasTitle = true;
      const written = this.#options.xml ? content.replace(/<!\[CDATA\[|\]\]>/g, '') : content;
      this.page.title = tidy(decoded(written.slice(0, MAX_RAW_TEXT), 'text'), MAX_TITLE);
    } else if (name === 'img' && this.#anchor !== undefined) this.#alt ||= attributeOf(tag, 'alt') ?? '';
    else if (name === 'link') this.#linkTag(tag);
    else if (name === 'h1') this.#beginHeading();
    else if (name === 'script') this.#hasScript ||= /^$|script|module/i.test(rawAttribute(tag, 'type') ?? '');
  }

  end(name: string): void {
    if (name === 'h1') this.#inHeading = false;
    if (name !== 'a' || this.#anchor === undefined) return;
    this.#anchor.text = tidy(decoded(this.#text, 'text'), MAX_LINK_TEXT) || tidy(this.#alt, MAX_LINK_TEXT);
    this.#anchor = undefined;
  }

  text(raw: string): void {
    if (this.#inHeading && (this.#headings.at(-1) as string).length < MAX_RAW_TEXT)
      this.#headings[this.#headings.length - 1] += raw;
    if (this.#anchor === undefined) return;
    this.#text += raw;
    if (this.#text.length >= MAX_RAW_TEXT) this.end('a');
  }

  get origin(): string {
    return this.#resolver.origin;
  }

  link(url: Url, text: string): void {
    this.end('a');
    if (!this.#mayResolve()) return;
    this.#resolver.cost += url.length;
    const link = this.#clickable(url, false, undefined);
    if (link?.text === '') link.text = text;
  }

  #beginHeading(): void {
    if (this.#headings.at(-1) === '') this.#headings.pop();
    this.#inHeading = this.#headings.length < 2;
    if (this.#inHeading) this.#headings.push('');
  }

  #hyperlink(tag: Tag, foreign: boolean): void {
    this.end(tag.name);
    const href = attributeOf(tag, 'href') ?? (foreign ? attributeOf(tag, 'xlink:href') : undefined);
    const rel = rawAttribute(tag, 'rel');
    const url = this.#resolve(href, this.#options.routes);
    const nofollow = rel !== undefined && /(?:^|[\s,])nofollow(?:[\s,]|$)/i.test(rel);
    const link = url && this.#clickable(url, nofollow, actionOf(tag));
    if (link?.text !== '') return;
    if (tag.name === 'area') link.text = tidy(attributeOf(tag, 'alt') ?? '', MAX_LINK_TEXT);
    else this.#readTextOf(link);
  }

  #clickable(url: Url, nofollow: boolean, action: Link['action']): Link | undefined {
    if (url.endsWith(MASKED_EMAIL)) return undefined;
    const count = this.#links.size;
    const link = this.#link(url, nofollow);
    if (link === undefined) return undefined;
    if (this.#links.size > count) {
      link.action = action;
    } else if (link.action && !action) {
      // A record's own page often has the URL of its delete link.
      link.action = undefined;
      link.text = '';
    }
    return link;
  }

  #readTextOf(link: Link): void {
    this.#anchor = link;
    this.#text = this.#alt = '';
  }

  #linkTag(tag: Tag): void {
    const rel = rawAttribute(tag, 'rel') ?? '';
    const href = this.#options.related || isCanonical(rel) ? attributeOf(tag, 'href') : undefined;
    if (href !== undefined) this.#typedLink({ href, rel, hasLanguage: rawAttribute(tag, 'hreflang') !== undefined });
  }

  /** A header's link has a resolver of its own, since `<base>` does not apply to it. */
  #typedLink(link: TypedLink, resolver?: Resolver): void {
    if (!isRelated(link)) return;
    const url = resolver ? resolver.resolve(link.href) : this.#resolve(link.href);
    if (isCanonical(link.rel)) this.page.canonical ??= url;
    if (this.#options.related) this.#link(url, false);
    if (!link.language || url === undefined || !/(?:^|\s)alternate(?:\s|$)/i.test(link.rel)) return;
    this.page.headerAlternates ??= [];
    this.page.headerAlternates.push({ url, text: link.language });
  }

  #meta(tag: Tag): void {
    const { agent } = this.#options;
    const name = rawAttribute(tag, 'name')?.trim().toLowerCase();
    if (name === 'robots' || name === agent) applyRobotsDirectives(attributeOf(tag, 'content') ?? '', agent, this.page);
    if (rawAttribute(tag, 'http-equiv')?.toLowerCase() !== 'refresh') return;
    this.#link(this.#resolve(refreshTarget(attributeOf(tag, 'content') ?? '')), false);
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

  #asset(reference: string): void {
    const url = /^\s*[^\s#]/.test(reference) ? this.#resolve(reference) : undefined;
    if (url === undefined || this.#assets.has(url) || !this.#hasRoom(url, this.#assets.size)) return;
    this.#assets.add(url);
    this.page.assets.push(url);
  }

  #link(url: Url | undefined, nofollow: boolean): Link | undefined {
    if (url === undefined) return undefined;
    let link = this.#links.get(url);
    if (link === undefined) {
      if (!this.#hasRoom(url, this.#links.size)) return undefined;
      // One shape for all links, since each new one makes V8 compile every loop over them again.
      link = { url, text: '', nofollow: nofollow || undefined, action: undefined };
      this.#links.set(url, link);
      this.page.links.push(link);
    } else if (!nofollow && link.nofollow) {
      link.nofollow = undefined;
    }
    return link;
  }

  #hasRoom(url: Url, count: number): boolean {
    this.#kept += url.length;
    if (count >= MAX_LINKS || this.#kept > MAX_KEPT) this.page.linksCut = true;
    return !this.page.linksCut;
  }

  #mayResolve(): boolean {
    if (this.#resolver.cost > MAX_RESOLVED) this.page.linksCut = true;
    return !this.page.linksCut;
  }

  #resolve(reference: string | undefined, keepsRoute?: boolean): Url | undefined {
    if (reference === undefined || !this.#mayResolve()) return undefined;
    return keepsRoute ? this.#resolver.resolveWithRoute(reference) : this.#resolver.resolve(reference);
  }
}
