import { grouped } from '@trawl/core';
import { html, Parser, type TreeAdapter, type TreeAdapterTypeMap } from 'parse5';
import { keepShapesOf } from '../shapes.ts';
import { adapter } from './adapter.ts';
import type { Element } from './nodes.ts';
import { Source } from './source.ts';
import { placeStreamedContent } from './streamed.ts';
import { PageTokenizer } from './tokenizer.ts';

/** Browsers stop nesting here too. parse5 takes time quadratic in the depth, and walks of the tree recurse. */
const MAX_DEPTH = 512;
/** Unclosed formatting tags are opened again in every block, so a small page can ask for a huge tree. */
const MAX_ELEMENTS = 500_000;
/** Has each kind of node and token. */
const SAMPLE_PAGE = Buffer.from('<!doctype html><!-- --><template></template><style>a</style><p class=a><b>text');
const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

class LimitedParser<Tree extends TreeAdapterTypeMap> extends Parser<Tree> {
  hasTemplate = false;
  #elements = 0;

  override onItemPush(node: Tree['parentNode'], tagId: number, isTop: boolean): void {
    if (this.openElements.stackTop >= MAX_DEPTH) throw new Error(`the page nests elements more than ${MAX_DEPTH} deep`);
    if (++this.#elements > MAX_ELEMENTS) throw new Error(`the page has more than ${grouped(MAX_ELEMENTS)} elements`);
    this.hasTemplate ||= tagId === html.TAG_ID.TEMPLATE;
    super.onItemPush(node, tagId, isTop);
  }
}

function runParser<Tree extends TreeAdapterTypeMap>(treeAdapter: TreeAdapter<Tree>, utf8: Buffer): LimitedParser<Tree> {
  const parser = new LimitedParser({ treeAdapter, scriptingEnabled: false });
  new PageTokenizer(parser, new Source(utf8)).run();
  return parser;
}

/** The tree that a browser builds with scripts off. Throws if it would be too deep or too large. */
export function parseWith<Tree extends TreeAdapterTypeMap>(
  treeAdapter: TreeAdapter<Tree>,
  utf8: Buffer,
): Tree['document'] {
  return runParser(treeAdapter, utf8).document;
}

/** As `parseWith`, in the nodes of nodes.ts and with streamed content in its place. They read from `utf8` when used. */
export function parseTree(utf8: Buffer): Element {
  const hasMark = BYTE_ORDER_MARK.equals(utf8.subarray(0, BYTE_ORDER_MARK.length));
  const { document, hasTemplate } = runParser(adapter, hasMark ? utf8.subarray(BYTE_ORDER_MARK.length) : utf8);
  if (hasTemplate) placeStreamedContent(document, MAX_DEPTH);
  return document;
}

keepShapesOf(new PageTokenizer(runParser(adapter, SAMPLE_PAGE), new Source(SAMPLE_PAGE)));
