import { MAX_HREF_LENGTH } from '../html/resolver.ts';
import { htmlparser } from '../libraries.ts';
import type { Entries, EntryParser } from './entries.ts';

/** The element that holds one entry, for each root. */
const ENTRY_OF = new Map([
  ['urlset', 'url'],
  ['sitemapindex', 'sitemap'],
  ['rss', 'item'],
  ['rdf', 'item'],
  ['feed', 'entry'],
]);
const MAX_DEPTH = 100;

/** Sitemaps, indexes, RSS and Atom. Namespaces are often wrong, so only prefixes are compared. */
export function xmlParser(entries: Entries): EntryParser {
  let entryName = '';
  let depth = 0;
  /** Of the open entry; 0 outside one. */
  let entryDepth = 0;
  let prefix = '';
  let field = '';
  /** The entry's own text under '', and that of its first `loc`, `link` and `guid`. */
  const texts = new Map<string, string>();

  function openField(name: string, attributes: Record<string, string>): void {
    // `image:loc` and `atom:link` belong to extensions.
    const own = name.startsWith(prefix) ? name.slice(prefix.length) : name;
    if (texts.has(own)) return;
    if (entryName === 'entry') {
      const { rel = 'alternate', href } = attributes;
      if (own === 'link' && rel === 'alternate' && href !== undefined) texts.set(own, href);
    } else if (own === 'loc' || own === 'link' || own === 'guid') {
      field = own;
    }
  }

  function closeEntry(): void {
    const order = entryName === 'url' || entryName === 'sitemap' ? ['loc', ''] : ['link', 'guid'];
    const text = order.map((name) => texts.get(name)).find((found) => found?.trim());
    if (text) entries.add(entryName === 'sitemap' ? 'sitemaps' : 'pages', text, entryName === 'entry');
    texts.clear();
    entryDepth = 0;
  }

  const parser = new (htmlparser().Parser)(
    {
      onopentag(name, attributes) {
        const local = name.slice(name.indexOf(':') + 1);
        depth++;
        if (entries.recognised === undefined) {
          entryName = ENTRY_OF.get(local) ?? '';
          // RDF is a feed only in the RSS 1.0 vocabulary.
          const isOtherRdf = local === 'rdf' && !Object.values(attributes).some((value) => value.includes('/rss/'));
          entries.recognised = entryName !== '' && !isOtherRdf;
        } else if (entryDepth === 0 && local === entryName) {
          entryDepth = depth;
          prefix = name.slice(0, -local.length);
        } else if (entryDepth > 0 && depth === entryDepth + 1) {
          openField(name, attributes);
        }
        if (depth > MAX_DEPTH) entries.sitemap.cut = true;
        if (entries.done) parser.pause();
      },
      ontext(text) {
        if (entryDepth === 0 || depth !== entryDepth + (field === '' ? 0 : 1)) return;
        const before = texts.get(field) ?? '';
        if (before.length < MAX_HREF_LENGTH) texts.set(field, before === '' ? text.trimStart() : before + text);
      },
      onclosetag() {
        if (depth === entryDepth + 1) field = '';
        if (depth === entryDepth) closeEntry();
        depth--;
      },
    },
    { xmlMode: true, lowerCaseTags: true, lowerCaseAttributeNames: true },
  );
  // Not `parser.end()`, which closes what is open and would pass off half a URL as a whole one.
  return { write: (text) => parser.write(text), end: () => parser.reset() };
}
