import { html, type TreeAdapter, type TreeAdapterTypeMap } from 'parse5';
import { adapter, withIndex } from './adapter.ts';
import { MAX_DEPTH, TreeBuilder } from './builder.ts';
import type { Element } from './nodes.ts';
import { isShadowRoot, placeShadowRoots } from './shadow-roots.ts';
import { keepShapesOf } from './shapes.ts';
import { Source } from './source.ts';
import { isPlaceholder, placeStreamedContent } from './streamed.ts';
import { PageTokenizer } from './tokenizer.ts';

/**
 * V8 throws optimised code away when it reaches a branch that had never run, and parse5 has one for each
 * tag, so reading this first saves compiling it many times.
 */
const EVERY_TAG = Buffer.from(
  `<!doctype html><!-- --><body>${Object.values(html.TAG_NAMES)
    .filter((name) => name !== 'plaintext')
    .map((name) => `<${name} class=a role="é&amp;"> text\r\n</${name}> `)
    .join('')
    .repeat(2)}<table><tr><td><p><b>a</td></tr></table><svg><path/></svg>`,
);
const EVERY_KIND_OF_NODE = Buffer.from('<!-- --><style>a</style><svg xmlns=a xlink:href=a></svg><p class=a><b>text');
const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

function runParser<Tree extends TreeAdapterTypeMap>(treeAdapter: TreeAdapter<Tree>, utf8: Buffer): TreeBuilder<Tree> {
  const parser = new TreeBuilder({ treeAdapter, scriptingEnabled: false });
  new PageTokenizer(parser, new Source(utf8)).run();
  return parser;
}

/**
 * The tree that a browser builds with scripts off, except that `</noscript>` also ends an iframe. Throws if it would be
 * too deep or too large.
 */
export function parseWith<Tree extends TreeAdapterTypeMap>(
  treeAdapter: TreeAdapter<Tree>,
  utf8: Buffer,
): Tree['document'] {
  return runParser(treeAdapter, utf8).document;
}

/** As `parseWith`, in the nodes of nodes.ts and with streamed content and shadow roots in place. They read from `utf8` when used. */
export function parseTree(utf8: Buffer): Element {
  const hasMark = BYTE_ORDER_MARK.equals(utf8.subarray(0, BYTE_ORDER_MARK.length));
  const { document, index } = withIndex(
    () => runParser(adapter, hasMark ? utf8.subarray(BYTE_ORDER_MARK.length) : utf8).document,
  );
  document.index = index;
  if (index.some(isPlaceholder)) placeStreamedContent(document, MAX_DEPTH);
  if (index.some(isShadowRoot)) placeShadowRoots(document, 2 * MAX_DEPTH);
  return document;
}

parseTree(EVERY_TAG);
keepShapesOf(new PageTokenizer(runParser(adapter, EVERY_KIND_OF_NODE), new Source(EVERY_KIND_OF_NODE)));
