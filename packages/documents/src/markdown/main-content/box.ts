import { type Element, emptyList } from '../../tree/nodes.ts';
import { keepShapesOf } from '../../tree/shapes.ts';
import { codeUnitsOf } from './code-units.ts';
import { HINT, HintReader, type Hints } from './hints.ts';

/** Amounts of text count characters other than white space. None counts what has been dropped. */
interface Measures {
  text: number;
  /** The text inside links. */
  linkText: number;
  /** The text in sentences: outside links, in blocks that are longer than a label. */
  prose: number;
  /** The text in links that are headings or as long as a sentence: what a listing is made of. */
  headlines: number;
  links: number;
  images: number;
  /** Code blocks, formulas and table headers: what only content has. */
  exhibits: number;
  /** The sum of the hashes of the text nodes, which is equal for equal text. */
  hash: number;
}

/** An element with what the rules need to know about it. */
export interface Box extends Measures {
  readonly element: Element;
  readonly tag: string;
  readonly role: string;
  readonly parent: Box | undefined;
  children: readonly Box[];
  readonly hints: Hints;
  /** The hints of all the boxes in it, so that a rule can pass over the parts that have nothing for it. */
  hintsWithin: Hints;
  readonly traits: number;
  /** True inside a `main`, `article` or `section`. */
  readonly inSection: boolean;
  /** Its place in document order. */
  readonly position: number;
  /** The text directly in it, outside any child element. */
  ownText: number;
  /** The name of the rule that left it out. */
  droppedBy: string | undefined;
}

export const setOf = (names: string): ReadonlySet<string> => new Set(names.split(' '));

// What a tag means to the rules, as bits.
/** It shows no text. The converter decides what becomes of it. */
const UNREAD = 1;
/** No rule looks inside it: a highlighter's `comment` class is not a reader's comment. */
const VERBATIM = 2;
const INLINE = 4;
const HEADING = 8;
const SECTION = 16;
const EXHIBIT = 32;
const PAGE_PART = 64;

const TAG_TRAITS = new Map<string, number>();
for (const [trait, tags] of [
  [UNREAD, 'head script style template svg canvas iframe object embed select textarea video audio'],
  [VERBATIM, 'pre code math mjx-container'],
  [INLINE, 'a abbr b bdi br cite code del em font i img ins kbd mark q s samp small span strong sub sup time tt u var'],
  [HEADING, 'h1 h2 h3 h4 h5 h6'],
  [SECTION, 'main article section'],
  [EXHIBIT, 'pre math th'],
  [PAGE_PART, 'dialog nav header footer aside noscript form label'],
] as const) {
  for (const tag of tags.split(' ')) TAG_TRAITS.set(tag, (TAG_TRAITS.get(tag) ?? 0) | trait);
}

export const MIN_SENTENCE = 50;
const MIN_HEADLINE = 35;
const NOT_BLANK = /[!-\uffff]/;
const NO_BOXES: readonly Box[] = emptyList();

const traitsOf = (element: Element): number => TAG_TRAITS.get(element.name) ?? 0;
export const isUnread = (element: Element): boolean => (traitsOf(element) & UNREAD) !== 0;
export const isHeading = (box: Box): boolean => (box.traits & HEADING) !== 0;
export const isInline = (box: Box): boolean => (box.traits & INLINE) !== 0;

/** How much content a box seems to hold. Sentences count in full, labels for less, and menu links for little. */
export function weightOf({ text, linkText, prose, headlines }: Box): number {
  const labels = text - linkText - prose;
  return prose + 0.3 * headlines + 0.3 * labels + 0.1 * (linkText - headlines);
}

/** Measures the tree under `root` in one pass. */
export function measure(root: Element): Box {
  return new Measurer().visit(root, traitsOf(root), undefined, false);
}

/** A class, since V8 drops the optimised code of a closure that lives for one page only. */
class Measurer {
  readonly #hints = new HintReader();
  #position = 0;
  /** The text outside links of the block that is being read. */
  #run = 0;

  visit(element: Element, traits: number, parent: Box | undefined, inLink: boolean): Box {
    let hints = this.#hints.of(element);
    if (traits & PAGE_PART) hints |= HINT.markup;
    if (traits & HEADING) hints |= element.name === 'h1' ? HINT.heading | HINT.h1 : HINT.heading;
    const box = newBox(element, hints, traits, parent, this.#position++);
    const isLink = box.links > 0;
    const isBlock = !isInline(box);
    const outerRun = this.#run;
    if (isBlock) this.#run = 0;

    if (traits & VERBATIM || (box.hints & HINT.formula && !isBlock)) box.ownText = addText(box, textOf(element));
    else this.#visitChildren(box, inLink || isLink);
    if (inLink || isLink) box.linkText += box.ownText;
    else this.#run += box.ownText;
    if (isHeading(box) || (isLink && box.text >= MIN_HEADLINE)) box.headlines = box.linkText;

    if (isBlock) {
      if (this.#run >= MIN_SENTENCE) box.prose += this.#run;
      this.#run = outerRun;
    }
    return box;
  }

  #visitChildren(box: Box, inLink: boolean): void {
    let children: Box[] | undefined;
    for (const node of box.element.children) {
      if (node.type === 'text') box.ownText += addText(box, node.data);
      if (node.type !== 'tag' || (node.children.length === 0 && node.name !== 'img')) continue;
      const traits = traitsOf(node);
      if (traits & UNREAD) continue;
      const child = this.visit(node, traits, box, inLink);
      // Icons and empty wrappers are a large part of a page, and no rule needs them.
      if (child.text === 0 && child.images === 0) continue;
      if (children === undefined) children = [child];
      else children.push(child);
      addMeasures(box, child, 1);
      box.hintsWithin |= child.hints | child.hintsWithin;
    }
    box.children = children ?? NO_BOXES;
  }
}

keepShapesOf(new Measurer());

function newBox(element: Element, hints: Hints, traits: number, parent: Box | undefined, position: number): Box {
  const tag = element.name;
  return {
    element,
    tag,
    role: element.role ?? '',
    parent,
    children: NO_BOXES,
    hints,
    hintsWithin: 0,
    traits,
    inSection: parent !== undefined && (parent.inSection || (parent.traits & SECTION) !== 0 || parent.role === 'main'),
    position,
    ownText: 0,
    droppedBy: undefined,
    text: 0,
    linkText: 0,
    prose: 0,
    headlines: 0,
    links: tag === 'a' && element.hasAttribute('href') ? 1 : 0,
    images: tag === 'img' ? 1 : 0,
    exhibits: traits & EXHIBIT ? 1 : 0,
    hash: 0,
  };
}

/** Counts `text` as the box's, and returns its length. */
function addText(box: Box, text: string): number {
  if (text.charCodeAt(0) <= 32 && !NOT_BLANK.test(text)) return 0;
  const units = codeUnitsOf(text);
  let length = 0;
  let hash = 0;
  for (let index = 0, end = text.length; index < end; index++) {
    const code = units[index] as number;
    if (code <= 32) continue;
    length++;
    hash = (Math.imul(hash, 31) + code) | 0;
  }
  box.text += length;
  box.hash = (box.hash + hash) | 0;
  return length;
}

function addMeasures(total: Measures, part: Measures, sign: 1 | -1): void {
  total.text += sign * part.text;
  total.linkText += sign * part.linkText;
  total.prose += sign * part.prose;
  total.headlines += sign * part.headlines;
  total.images += sign * part.images;
  total.links += sign * part.links;
  total.exhibits += sign * part.exhibits;
  total.hash = (total.hash + sign * part.hash) | 0;
}

export function textOf(parent: Element): string {
  let text = '';
  for (const node of parent.children) {
    if (node.type === 'text') text += node.data;
    else if (node.type === 'tag' && !isUnread(node)) text += textOf(node);
  }
  return text;
}

/** Leaves a box out, and takes its measures from those that hold it. The parser bounds how many those are. */
export function drop(box: Box, rule: string): void {
  box.droppedBy = rule;
  for (let above = box.parent; above; above = above.parent) addMeasures(above, box, -1);
}

export const keptChildren = (box: Box): Box[] => box.children.filter((child) => !child.droppedBy && child.text > 0);

/** The kept boxes under `parent` that have `hint` and pass `test`, in document order, but none inside another. */
export function findAll(parent: Box, hint: Hints, test: (box: Box) => boolean, found: Box[] = []): Box[] {
  for (const child of parent.children) {
    if (child.droppedBy) continue;
    if (child.hints & hint && test(child)) found.push(child);
    else if (child.hintsWithin & hint) findAll(child, hint, test, found);
  }
  return found;
}

/** The box and all that hold it, innermost first. */
export function ancestry(box: Box | undefined): Set<Box> {
  const boxes = new Set<Box>();
  for (let above = box; above; above = above.parent) boxes.add(above);
  return boxes;
}
