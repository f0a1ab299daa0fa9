import type { Element, ParentNode } from 'domhandler';
import { keepShapesOf } from '../../shapes.ts';
import { HintReader, type Hints } from './hints.ts';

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
  readonly children: Box[];
  readonly hints: Hints;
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

/** These show no text. The converter decides what becomes of them. */
const UNREAD = setOf('head script style template svg canvas iframe object embed select textarea video audio');
/** No rule looks inside these: a highlighter's `comment` class is not a reader's comment. */
const VERBATIM = setOf('pre code math mjx-container');
const INLINE = setOf(
  'a abbr b bdi br cite code del em font i img ins kbd mark q s samp small span strong sub sup time tt u var',
);
const HEADINGS = setOf('h1 h2 h3 h4 h5 h6');
const SECTIONS = setOf('main article section');
const MIN_SENTENCE = 50;
const MIN_HEADLINE = 35;

export const isHeading = (box: Box): boolean => HEADINGS.has(box.tag);
export const isInline = (box: Box): boolean => INLINE.has(box.tag);

/** How much content a box seems to hold. Sentences count in full, labels for less, and menu links for little. */
export function weightOf({ text, linkText, prose, headlines }: Box): number {
  const labels = text - linkText - prose;
  return prose + 0.3 * headlines + 0.3 * labels + 0.1 * (linkText - headlines);
}

/** Measures the tree under `root` in one pass. */
export function measure(root: Element): Box {
  return new Measurer().visit(root, undefined, false);
}

/** A class, since V8 drops the optimised code of a closure that lives for one page only. */
class Measurer {
  readonly #hints = new HintReader();
  #position = 0;
  /** The text outside links of the block that is being read. */
  #run = 0;

  visit(element: Element, parent: Box | undefined, inLink: boolean): Box {
    const tag = element.name;
    const isLink = tag === 'a' && element.attribs.href !== undefined;
    const box: Box = {
      element,
      tag,
      role: element.attribs.role ?? '',
      parent,
      children: [],
      hints: this.#hints.of(element),
      inSection: parent !== undefined && (parent.inSection || SECTIONS.has(parent.tag) || parent.role === 'main'),
      position: this.#position++,
      ownText: 0,
      droppedBy: undefined,
      text: 0,
      linkText: 0,
      prose: 0,
      headlines: 0,
      links: isLink ? 1 : 0,
      images: tag === 'img' ? 1 : 0,
      exhibits: tag === 'pre' || tag === 'math' || tag === 'th' ? 1 : 0,
      hash: 0,
    };
    const isBlock = !INLINE.has(tag);
    const outerRun = this.#run;
    if (isBlock) this.#run = 0;

    if (VERBATIM.has(tag) || (box.hints.has('formula') && !isBlock)) {
      box.ownText = addText(box, textOf(element));
    } else {
      for (const node of element.children) {
        if (node.type === 'text') {
          box.ownText += addText(box, node.data);
        } else if (node.type === 'tag' && isWorthMeasuring(node)) {
          const child = this.visit(node, box, inLink || isLink);
          // Icons and empty wrappers are a large part of a page, and no rule needs them.
          if (child.text === 0 && child.images === 0) continue;
          box.children.push(child);
          addMeasures(box, child, 1);
        }
      }
    }
    if (inLink || isLink) box.linkText += box.ownText;
    else this.#run += box.ownText;
    if (HEADINGS.has(tag) || (isLink && box.text >= MIN_HEADLINE)) box.headlines = box.linkText;

    if (isBlock) {
      if (this.#run >= MIN_SENTENCE) box.prose += this.#run;
      this.#run = outerRun;
    }
    return box;
  }
}

keepShapesOf(new Measurer());

function isWorthMeasuring({ name, children }: Element): boolean {
  return children.length === 0 ? name === 'img' : !UNREAD.has(name);
}

/** Counts `text` as the box's, and returns its length. */
function addText(box: Box, text: string): number {
  let length = 0;
  let hash = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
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

export function textOf(parent: ParentNode): string {
  let text = '';
  for (const node of parent.children) {
    if (node.type === 'text') text += node.data;
    else if (node.type === 'tag' && !UNREAD.has(node.name)) text += textOf(node);
  }
  return text;
}

/** Leaves a box out, and takes its measures from those that hold it. The parser bounds how many those are. */
export function drop(box: Box, rule: string): void {
  box.droppedBy = rule;
  for (let above = box.parent; above; above = above.parent) addMeasures(above, box, -1);
}

export const keptChildren = (box: Box): Box[] => box.children.filter((child) => !child.droppedBy && child.text > 0);

/** The kept boxes under `parent` that pass `test`, in document order, but none inside another. */
export function findAll(parent: Box, test: (box: Box) => boolean, found: Box[] = []): Box[] {
  for (const child of parent.children) {
    if (child.droppedBy) continue;
    if (test(child)) found.push(child);
    else if (child.children.length > 0) findAll(child, test, found);
  }
  return found;
}

/** The box and all that hold it, innermost first. */
export function ancestry(box: Box | undefined): Set<Box> {
  const boxes = new Set<Box>();
  for (let above = box; above; above = above.parent) boxes.add(above);
  return boxes;
}
