import { grouped } from '@trawl/core';
import type { CheerioAPI } from 'cheerio';
import type { adapter as htmlparser2Adapter } from 'parse5-htmlparser2-tree-adapter';
import { keepShapesOf } from './shapes.ts';
import { placeStreamedContent } from './streamed.ts';

/** Browsers stop nesting here too. parse5 takes time quadratic in the depth, and walks of the tree recurse. */
const MAX_DEPTH = 512;
/** Unclosed formatting tags are opened again in every block, so a small page can ask for a huge tree. */
const MAX_ELEMENTS = 500_000;
/** Has each kind of node. */
const SAMPLE_PAGE = '<!doctype html><!-- --><template></template><p class=a><b>text';

export type ParseTree = (html: string) => CheerioAPI;

/**
 * Gives a parser that throws on a page whose tree would be too deep or too large. The `slim` cheerio selects like the
 * `full` one and loads no HTTP client, but parses and writes fragments differently, which a handler would notice.
 * A handler gets the page as it was sent; the `slim` tree has streamed content in its place.
 */
export async function loadTreeParser(build: 'slim' | 'full' = 'slim'): Promise<ParseTree> {
  const [{ load }, { adapter }, { parseDocument, runParser }] = await Promise.all([
    build === 'slim' ? import('cheerio/slim') : import('cheerio'),
    import('parse5-htmlparser2-tree-adapter'),
    import('./tokenizer.ts'),
  ]);
  let depth = 0;
  let elements = 0;
  const treeAdapter: typeof adapter = {
    ...adapter,
    createElement: build === 'slim' ? leanElements(adapter) : adapter.createElement,
    onItemPush(): void {
      if (++depth > MAX_DEPTH) throw new Error(`the page nests elements more than ${MAX_DEPTH} deep`);
      if (++elements > MAX_ELEMENTS) throw new Error(`the page has more than ${grouped(MAX_ELEMENTS)} elements`);
    },
    onItemPop(): void {
      depth--;
    },
  };
  keepShapesOf(runParser(SAMPLE_PAGE, { scriptingEnabled: false, treeAdapter }));
  return (html) => {
    depth = 0;
    elements = 0;
    const document = parseDocument(html, { scriptingEnabled: false, treeAdapter });
    if (build === 'slim') placeStreamedContent(document, html, MAX_DEPTH);
    return load(document, { scriptingEnabled: false });
  };
}

type TreeAdapter = typeof htmlparser2Adapter;
const XHTML = 'http://www.w3.org/1999/xhtml' as Parameters<TreeAdapter['createElement']>[1];
type TreeElement = ReturnType<TreeAdapter['createElement']>;

/** The adapter gives each element two more tables, of its attributes' namespaces, which only writing HTML reads. */
function leanElements(adapter: TreeAdapter): TreeAdapter['createElement'] {
  const Element = adapter.createElement('p', XHTML, []).constructor as new (
    name: string,
    attribs: Record<string, string>,
    children: [],
  ) => TreeElement;
  return (name, namespace, attributes) => {
    // The parser adds to these two when their tags come a second time, and then writes to those tables.
    if (name === 'html' || name === 'body') return adapter.createElement(name, namespace, attributes);
    const attribs: Record<string, string> = Object.create(null);
    for (const attribute of attributes) attribs[attribute.name] = attribute.value;
    const element = new Element(name, attribs, []);
    element.namespace = namespace;
    return element;
  };
}
