// Splits what the rules kept into the blocks that the model judges, and notes what each block is part of.
// It reads nothing that the rules dropped, so a page whose adverts change gets the same outline.
import { BLOCKS } from '../../../tree/dom.ts';
import { type Box, isHeading, keptChildren, setOf } from '../box.ts';
import { namesOf } from './names.ts';
import { Totals } from './totals.ts';
import { Wording } from './wording.ts';

/** A list or a table made only of these is kept or left out as a whole, so that it never has a gap. */
export const WHOLES = setOf('ul ol dl table');
const PARTS = setOf('ul ol dl li dt dd p thead tbody tfoot tr td th caption');
/** The model is told which of these a block is in. */
const HOLDING_TAGS = 'a figure figcaption li article section header table button details form'.split(' ');
export const HOLDER_COUNT = HOLDING_TAGS.length;
const BIT_BY_TAG = new Map(HOLDING_TAGS.map((tag, index) => [tag, 1 << index]));
const IN_LINK = 1;
const MIN_CARDS = 3;

/** A box that has several parts with text. Mere wrappers are passed over. */
export interface Group {
  readonly outer: Group | undefined;
  readonly depth: number;
  /** What it and its wrappers are named after, as bits. */
  readonly names: number;
  readonly all: Totals;
  /** The blocks that are in no smaller group. */
  readonly own: Totals;
}

/** A box that has several siblings of its tag and class, as a teaser or a post has. */
export interface Card {
  readonly totals: Totals;
  readonly place: number;
  readonly of: number;
}

/** A paragraph, a heading, a list or the like. */
export interface Block {
  readonly box: Box;
  readonly wording: Wording;
  readonly totals: Totals;
  /** 1 to 6 for a heading, else 0. */
  readonly level: number;
  /** The holding tags that it is in, as bits. */
  readonly holders: number;
  /** What it, its wrappers and the only part in it are named after, as bits. */
  readonly names: number;
  readonly group: Group;
  readonly card: Card | undefined;
  /** The blocks from the last heading to the next. */
  readonly section: Totals;
  /** The blocks that have its tag and class, in a parent like its own. */
  readonly alike: Totals;
  /** The blocks that have its text. */
  readonly copies: Totals;
}

export class Outline {
  readonly blocks: Block[] = [];
  readonly page = groupIn(undefined, 0);
  readonly #namesByClass = new Map<string, number>();
  #section = new Totals();
  readonly #byStyle = new Map<string, Map<string, Totals>>();
  readonly #byText = new Map<number, Totals>();

  constructor(roots: readonly Box[]) {
    for (const root of roots) if (root.text > 0) this.page.all.add(this.#visit(root, this.page, undefined, 0));
  }

  #visit(box: Box, outer: Group, card: Card | undefined, outerHolders: number, wrapperNames = 0): Totals {
    const holders = outerHolders | (BIT_BY_TAG.get(box.tag) ?? 0);
    if (isBlock(box)) return this.#addBlock(box, outer, card, holders, wrapperNames);
    const names = wrapperNames | namesOf(box, this.#namesByClass);
    // The words of a sentence stay with the loose text around them.
    const parts = box.ownText === 0 ? keptChildren(box) : keptChildren(box).filter((child) => !isInline(child));
    if (parts.length === 1) return this.#visit(parts[0] as Box, outer, card, holders, names);
    const group = groupIn(outer, names);
    const cards = cardsAmong(parts);
    for (let index = 0; index < parts.length; index++) {
      const totals = this.#visit(parts[index] as Box, group, cards?.[index] ?? card, holders);
      cards?.[index]?.totals.add(totals);
      group.all.add(totals);
    }
    group.all.images = box.images;
    return group.all;
  }

  #addBlock(box: Box, group: Group, card: Card | undefined, holders: number, wrapperNames: number): Totals {
    const names = wrapperNames | this.#namesWithin(box);
    const wording = new Wording(box.element, (holders & IN_LINK) !== 0);
    const level = isHeading(box) ? Number(box.tag[1]) : 0;
    const totals = new Totals();
    totals.blocks = 1;
    totals.headings = level > 0 ? 1 : 0;
    totals.prices = wording.hasPrice ? 1 : 0;
    totals.text = wording.text;
    totals.linkText = wording.linkText;
    totals.prose = wording.prose;
    totals.images = box.images;
    totals.first = totals.last = this.blocks.length;

    if (level > 0) this.#section = new Totals();
    const section = this.#section;
    const alike = this.#alike(box);
    const copies = totalsAt(this.#byText, wording.hash);
    section.add(totals);
    alike.add(totals);
    copies.add(totals);
    group.own.add(totals);
    this.blocks.push({ box, wording, totals, level, holders, names, group, card, section, alike, copies });
    return totals;
  }

  /** A block is also named after its only part with text: `<p><span class="author">`. */
  #namesWithin(box: Box): number {
    const part = box.ownText === 0 ? box.children.find((child) => !isEmpty(child)) : undefined;
    return namesOf(box, this.#namesByClass) | (part?.text === box.text ? this.#namesWithin(part) : 0);
  }

  #alike({ element, tag, parent }: Box): Totals {
    const style = element.className ?? tag;
    let byParent = this.#byStyle.get(style);
    if (byParent === undefined) {
      byParent = new Map();
      this.#byStyle.set(style, byParent);
    }
    return totalsAt(byParent, parent ? styleOf(parent) : '');
  }
}

function groupIn(outer: Group | undefined, names: number): Group {
  return { outer, depth: outer ? outer.depth + 1 : 0, names, all: new Totals(), own: new Totals() };
}

function totalsAt<Key>(map: Map<Key, Totals>, key: Key): Totals {
  let totals = map.get(key);
  if (totals === undefined) {
    totals = new Totals();
    map.set(key, totals);
  }
  return totals;
}

/** Only the first class counts, since the others often hold a card's own number. */
function styleOf({ element: { className }, tag }: Box): string {
  if (!className) return tag;
  const end = className.indexOf(' ');
  return end < 0 ? className : className.slice(0, end);
}

/** For each of these siblings, its card if it is one. Paragraphs and headings are no cards. */
function cardsAmong(siblings: readonly Box[]): (Card | undefined)[] | undefined {
  if (siblings.length < MIN_CARDS) return undefined;
  const counts = new Map<string, { count: number }>();
  const places = siblings.map((box) => {
    if (box.tag === 'p' || isHeading(box)) return undefined;
    const style = styleOf(box);
    const set = counts.get(style) ?? { count: 0 };
    counts.set(style, set);
    return { set, place: set.count++ };
  });
  return places.map((one) =>
    one && one.set.count >= MIN_CARDS ? { totals: new Totals(), place: one.place, of: one.set.count } : undefined,
  );
}

function isBlock(box: Box): boolean {
  if (isHeading(box) || box.tag === 'blockquote') return true;
  if (WHOLES.has(box.tag) && (box.exhibits > 0 || box.children.every(isPart))) return true;
  return box.children.every(isPhrase);
}

/** An unknown tag, such as a custom element, may well stand in a sentence. */
const isInline = (box: Box): boolean => !BLOCKS.has(box.tag);
const isEmpty = (box: Box): boolean => box.text === 0 || box.droppedBy !== undefined;

function isPhrase(box: Box): boolean {
  return isEmpty(box) || (isInline(box) && box.children.every(isPhrase));
}

function isPart(box: Box): boolean {
  return isEmpty(box) || ((isInline(box) || PARTS.has(box.tag)) && box.children.every(isPart));
}
