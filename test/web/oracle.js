import { parseUrl } from '@trawl/core';
import { load } from 'cheerio';

/** A page's title and link URLs, from cheerio's tree. */
export function byCheerio(html, url) {
  const $ = load(html, { scriptingEnabled: false });
  $('template').remove();
  const base = URL.parse($('base[href]').attr('href') ?? '', url)?.href ?? url;
  const references = $('a[href], area[href], iframe[src], frame[src]')
    .toArray()
    .flatMap(({ name, attribs }) => (name.endsWith('frame') ? attribs.src || [] : attribs.href));
  const title = $('title')
    .filter((_, { namespace }) => namespace.endsWith('xhtml'))
    .first()
    .text();
  const links = new Set(references.flatMap((reference) => parseUrl(reference, base) ?? []));
  return { title: title.replace(/\s+/g, ' ').trim(), links: [...links] };
}
