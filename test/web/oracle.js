import { parseUrl } from '@trawl/core';
import { load } from 'cheerio';

/** Gives an iframe its end tag where `</noscript>` ends it, which is trawl's one exception to the standard. */
function withFramesClosed(html) {
  const $ = load(html, { scriptingEnabled: false, sourceCodeLocationInfo: true });
  for (const { children } of $('iframe').toArray()) {
    const { startOffset, endOffset } = children[0]?.sourceCodeLocation ?? { startOffset: 0, endOffset: 0 };
    const found = html.slice(startOffset, endOffset).search(/<\/noscript[\t\n\f\r />]/i);
    if (found < 0) continue;
    return withFramesClosed(`${html.slice(0, startOffset + found)}</iframe>${html.slice(startOffset + found)}`);
  }
  return html;
}

/** A page's title and link URLs, from cheerio's tree. */
export function byCheerio(html, url) {
  const $ = load(withFramesClosed(html), { scriptingEnabled: false });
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
