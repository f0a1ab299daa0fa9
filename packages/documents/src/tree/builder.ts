import { grouped } from '@trawl/core';
import { html, Parser, Token, type TreeAdapterTypeMap } from 'parse5';
import { NO_ATTRIBUTES } from './attributes.ts';
import type { Name } from './names.ts';
import { BLOCK, FORMATTING, HEADING, LIST_ITEM, NO_SHORT_CUT, PHRASE, RULES, VOID } from './tag-rules.ts';

/** Browsers stop nesting here too. parse5 takes time quadratic in the depth, and walks of the tree recurse. */
export const MAX_DEPTH = 512;
/** Unclosed formatting tags are opened again in every block, so a small page can ask for a huge tree. */
const MAX_ELEMENTS = 500_000;
/** Two of parse5's insertion modes. */
const IN_BODY = 6;
const IN_CELL = 14;
/** parse5's type of an entry in the list of formatting elements, if it is no marker. */
const ELEMENT_ENTRY = 1;

const { A, OL, P, TEMPLATE, UL, UNKNOWN } = html.TAG_ID;
const { START_TAG, END_TAG } = Token.TokenType;
const { HTML } = html.NS;

/**
 * parse5's tree builder, with limits and short cuts. Where a page is well formed, the standard's rules come down to
 * opening an element, adding a text or closing the innermost element. The short cuts do that, and leave the rest to parse5.
 */
export class TreeBuilder<Tree extends TreeAdapterTypeMap> extends Parser<Tree> {
  #elements = 0;

  /** True where the rules of the body apply to ordinary tags and to text. */
  get isInBody(): boolean {
    const mode: number = this.insertionMode;
    return (mode === IN_BODY || mode === IN_CELL) && !this.currentNotInHTML && !this.skipNextNewLine;
  }

  /** False if the text needs parse5's rules. */
  appendText(text: string): boolean {
    if (!this.#allowsShortCuts() || this.#mustReopenFormatting()) return false;
    this.treeAdapter.insertText(this.openElements.current, text);
    return true;
  }

  startTag(name: Name, attributes: Token.Attribute[], selfClosing: boolean): void {
    const { text, tagId } = name;
    const rule = RULES[tagId] as number;
    if (!this.#allowsShortCuts() || !this.#onlyInserts(rule, tagId)) {
      this.onStartTag(tagToken(START_TAG, name, attributes, selfClosing));
      return;
    }
    const stack = this.openElements;
    const element = this.treeAdapter.createElement(text, HTML, attributes);
    this.treeAdapter.appendChild(stack.current, element);
    if (rule === VOID) return;
    const top = ++stack.stackTop;
    stack.current = stack.items[top] = element;
    stack.currentTagId = stack.tagIDs[top] = tagId;
    this.#checkLimits();
    if (rule !== FORMATTING) return;
    const token = tagToken(START_TAG, name, attributes, selfClosing);
    const list = this.activeFormattingElements;
    // parse5 adds at the front of the list, which is slow even if it is empty.
    if (list.entries.length === 0) list.entries.push({ type: ELEMENT_ENTRY, element, token });
    else list.pushElement(element, token);
  }

  endTag(name: Name): void {
    if (!this.#allowsShortCuts() || !this.#onlyCloses(name)) {
      this.onEndTag(tagToken(END_TAG, name, NO_ATTRIBUTES, false));
      return;
    }
    if (RULES[name.tagId] === FORMATTING) this.activeFormattingElements.entries.shift();
    const stack = this.openElements;
    const top = --stack.stackTop;
    stack.current = stack.items[top];
    stack.currentTagId = stack.tagIDs[top];
    if (this.treeAdapter.getNamespaceURI(stack.current) !== HTML) this.onItemPop(stack.items[top + 1], true);
  }

  override onItemPush(node: Tree['parentNode'], tagId: number, isTop: boolean): void {
    this.#checkLimits();
    super.onItemPush(node, tagId, isTop);
  }

  #checkLimits(): void {
    if (this.openElements.stackTop >= MAX_DEPTH) throw new Error(`the page nests elements more than ${MAX_DEPTH} deep`);
    if (++this.#elements > MAX_ELEMENTS) throw new Error(`the page has more than ${grouped(MAX_ELEMENTS)} elements`);
  }

  /** A template's children go into its content, and a frameset can still replace a body that has nothing to show. */
  #allowsShortCuts(): boolean {
    return this.isInBody && !this.framesetOk && this.openElements.currentTagId !== TEMPLATE;
  }

  #onlyInserts(rule: number, tagId: number): boolean {
    const current = this.openElements.currentTagId as number;
    switch (rule) {
      case PHRASE:
      case VOID:
        return !this.#mustReopenFormatting();
      case FORMATTING:
        return !this.#mustReopenFormatting() && (tagId !== A || !this.#mayBeInLink());
      case BLOCK:
        return !this.#mayBeInParagraph();
      case HEADING:
        return RULES[current] !== HEADING && !this.#mayBeInParagraph();
      case LIST_ITEM:
        return (current === UL || current === OL) && !this.#mayBeInParagraph();
      default:
        return false;
    }
  }

  #onlyCloses({ text, tagId }: Name): boolean {
    const { current, currentTagId } = this.openElements;
    if (tagId !== currentTagId) return false;
    if (tagId === UNKNOWN) return this.treeAdapter.getTagName(current) === text;
    if (RULES[tagId] !== FORMATTING) return RULES[tagId] !== NO_SHORT_CUT;
    return this.#latestFormatting() === current;
  }

  /** Nothing if the list is empty, or if a marker hides the elements before it. */
  #latestFormatting(): Tree['element'] | undefined {
    const { entries } = this.activeFormattingElements;
    const entry = entries.length > 0 ? entries[0] : undefined;
    return entry?.type === ELEMENT_ENTRY ? entry.element : undefined;
  }

  #mustReopenFormatting(): boolean {
    const element = this.#latestFormatting();
    if (element === undefined) return false;
    const { items, stackTop } = this.openElements;
    for (let index = stackTop; index >= 0; index--) if (items[index] === element) return false;
    return true;
  }

  #mayBeInLink(): boolean {
    if (this.#latestFormatting() === undefined) return false;
    return this.activeFormattingElements.getElementEntryInScopeWithTagName('a') !== null;
  }

  #mayBeInParagraph(): boolean {
    const { tagIDs, stackTop } = this.openElements;
    for (let index = stackTop; index >= 0; index--) if (tagIDs[index] === P) return true;
    return false;
  }
}

function tagToken(
  type: Token.TagToken['type'],
  name: Name,
  attrs: Token.Attribute[],
  selfClosing: boolean,
): Token.TagToken {
  return { type, tagName: name.text, tagID: name.tagId, attrs, selfClosing, ackSelfClosing: false, location: null };
}
