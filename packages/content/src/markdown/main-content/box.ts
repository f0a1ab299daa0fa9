import type { Element, ParentNode } from 'domhandler';

/** An element with the measures that the rules read. Lengths count characters, and leave out what has been dropped. */
export interface Box {
  readonly element: Element;
  readonly tag: string;
  readonly parent: Box | undefined;
  readonly children: Box[];
  /** The words of its class and id, in lower case: `postMeta post__date` gives post, meta, post, date. */
  readonly words: readonly string[];
  /** All of its text. */
  text: number;
  /** Its text inside links. */
  linkText: number;
  links: number;
  /** Its text in sentences: outside links, in blocks that are longer than a label. */
  prose: number;
  /** The name of the rule that left it out. */
  droppedBy: string | undefined;
}

const set = (names: string): ReadonlySet<string> => new Set(names.split(' '));

/** These show no text. The converter decides what becomes of them. */
const UNREAD = set('head script style template svg canvas iframe object embed select textarea video audio noscript');
/** No rule looks inside these: a highlighter's `comment` class is not a reader's comment. */
const VERBATIM = set('pre code math mjx-container');
const INLINE = set(
  'a abbr b bdi br cite code del em font i img ins kbd mark q s samp small span strong sub sup time tt u var',
);
const MIN_SENTENCE = 50;
const NO_WORDS: readonly string[] = [];

export const isHeading = (box: Box): boolean => /^h[1-6]$/.test(box.tag);
export const isInline = (box: Box): boolean => INLINE.has(box.tag);

/** Measures the tree under `root` in one pass. */
export function measure(root: Element): Box {
  const wordsByName = new Map<string, readonly string[]>();
  /** The text outside links of the block that is being read. */
  let run = 0;

  function wordsOf({ attribs }: Element): readonly string[] {
    const name = attribs.id ? `${attribs.class ?? ''} ${attribs.id}` : attribs.class;
    if (!name) return NO_WORDS;
    let words = wordsByName.get(name);
    if (!words) {
      words = splitName(name);
      wordsByName.set(name, words);
    }
    return words;
  }

  function visit(element: Element, parent: Box | undefined, inLink: boolean): Box {
    const tag = element.name;
    const words = wordsOf(element);
    const box: Box = {
      element,
      tag,
      parent,
      children: [],
      words,
      text: 0,
      linkText: 0,
      links: 0,
      prose: 0,
      droppedBy: undefined,
    };
    const isLink = tag === 'a' && element.attribs.href !== undefined;
    const isBlock = !INLINE.has(tag);
    const outerRun = run;
    if (isBlock) run = 0;
    if (isLink) box.links = 1;
    let ownText = 0;
    if (VERBATIM.has(tag) || words.includes('katex')) {
      ownText = textOf(element).length;
    } else {
      for (const node of element.children) {
        if (node.type === 'text') ownText += visibleLength(node.data);
        else if ('attribs' in node && !UNREAD.has(node.name)) add(box, visit(node, box, inLink || isLink));
      }
    }
    box.text += ownText;
    if (inLink || isLink) box.linkText += ownText;
    else run += ownText;
    if (isBlock) {
      if (run >= MIN_SENTENCE) box.prose += run;
      run = outerRun;
    }
    return box;
  }

  return visit(root, undefined, false);
}

function add(parent: Box, child: Box): void {
  parent.children.push(child);
  parent.text += child.text;
  parent.linkText += child.linkText;
  parent.links += child.links;
  parent.prose += child.prose;
}

function splitName(name: string): string[] {
  return (
    name
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/[a-z]+/g) ?? []
  );
}

function visibleLength(text: string): number {
  let length = 0;
  for (let index = 0; index < text.length; index++) {
    if (text.charCodeAt(index) > 32) length++;
  }
  return length;
}

export function textOf(parent: ParentNode): string {
  let text = '';
  for (const node of parent.children) {
    if (node.type === 'text') text += node.data;
    else if ('attribs' in node && !UNREAD.has(node.name)) text += textOf(node);
  }
  return text;
}

/** Drops each box under `parent` for which `reasonToDrop` names a rule, outermost first, and updates the measures. */
export function prune(parent: Box, reasonToDrop: (box: Box) => string | undefined): void {
  for (const child of parent.children) {
    if (child.droppedBy) continue;
    const { text, linkText, links, prose } = child;
    child.droppedBy = reasonToDrop(child);
    if (child.droppedBy) {
      child.text = child.linkText = child.links = child.prose = 0;
    } else {
      prune(child, reasonToDrop);
    }
    parent.text -= text - child.text;
    parent.linkText -= linkText - child.linkText;
    parent.links -= links - child.links;
    parent.prose -= prose - child.prose;
  }
}

/** The boxes under `parent` that are not dropped and pass `test`, in document order. */
export function findAll(parent: Box, test: (box: Box) => boolean, found: Box[] = []): Box[] {
  for (const child of parent.children) {
    if (child.droppedBy) continue;
    if (test(child)) found.push(child);
    findAll(child, test, found);
  }
  return found;
}

/** The box and all that hold it. */
export function ancestry(box: Box | undefined): Set<Box> {
  const boxes = new Set<Box>();
  for (let above = box; above; above = above.parent) boxes.add(above);
  return boxes;
}
