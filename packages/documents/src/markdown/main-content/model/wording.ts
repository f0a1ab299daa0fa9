import { BLOCKS } from '../../../tree/dom.ts';
import type { Element } from '../../../tree/nodes.ts';
import { isUnread, MIN_SENTENCE } from '../box.ts';
import { codeUnitsOf } from '../code-units.ts';

const CURRENCIES = '$€£¥₹₽₩₺₪₫฿₴';
/** Kinds of characters that tell a sentence from a credit, a date, a price or a row of labels, in any language. */
const KINDS = [
  CURRENCIES,
  '0123456789',
  'ABCDEFGHIJKLMNOPQRSTUVWXYZ',
  ',、，',
  '©@',
  '|•·/',
  ':：',
  '?？',
  '!！',
  '()',
];
/** How a block can end: as a sentence, as a question, cut off, or leading in to what follows. */
const ENDINGS = ['.!。！।"”“’', '?？؟', '…»›→>]', ':：'];
export const KIND_COUNT = KINDS.length;
export const ENDING_COUNT = ENDINGS.length;

/** For each UTF-16 code unit, the number of its kind, from 1. */
function tableOf(kinds: readonly string[]): Uint8Array {
  const table = new Uint8Array(0x10000);
  for (const [index, characters] of kinds.entries()) {
    for (const character of characters) table[character.charCodeAt(0)] = index + 1;
  }
  return table;
}

const KIND = tableOf(KINDS);
const ENDING = tableOf(ENDINGS);
const ELLIPSIS = 0x2026;
const DOT = 0x2e;

/**
 * The text of one block, as it is now in the tree. The boxes have the text as it came, with ages such as "3 hours ago"
 * and with the adverts that the rules have dropped since, and those must not sway the model.
 */
export class Wording {
  text = 0;
  linkText = 0;
  prose = 0;
  emphasised = 0;
  strong = 0;
  /** It is equal for equal text. */
  hash = 0;
  /** How many characters it has of each kind, from index 1. */
  readonly kinds: number[] = new Array(KIND_COUNT + 1).fill(0);
  #lastCharacter = 0;
  /** The text outside links of the line that is being read. */
  #run = 0;

  constructor(block: Element, inLink: boolean) {
    this.#read(block, inLink, true);
  }

  get hasPrice(): boolean {
    return this.kinds[1] !== 0;
  }

  /** The number of its kind of ending, from 1, or 0. */
  get ending(): number {
    return ENDING[this.#lastCharacter] as number;
  }

  #read(element: Element, isUnderLink: boolean, isLine: boolean): void {
    const { name } = element;
    const inLink = isUnderLink || (name === 'a' && element.hasAttribute('href'));
    const textBefore = this.text;
    const outerRun = this.#run;
    if (isLine) this.#run = 0;
    for (const node of element.children) {
      if (node.type === 'text') this.#count(node.data, inLink);
      else if (node.type === 'tag' && !isUnread(node)) this.#read(node, inLink, BLOCKS.has(node.name));
    }
    if (name === 'em' || name === 'i' || name === 'small') this.emphasised += this.text - textBefore;
    else if (name === 'strong' || name === 'b') this.strong += this.text - textBefore;
    if (!isLine) return;
    if (this.#run >= MIN_SENTENCE) this.prose += this.#run;
    this.#run = outerRun;
  }

  #count(text: string, inLink: boolean): void {
    const units = codeUnitsOf(text);
    const { kinds } = this;
    let { hash } = this;
    let length = 0;
    let last = 0;
    for (let index = 0, end = text.length; index < end; index++) {
      const code = units[index] as number;
      if (code <= 32) continue;
      length++;
      last = index;
      hash = (Math.imul(hash, 31) + code) | 0;
      const kind = KIND[code] as number;
      if (kind !== 0) kinds[kind] = (kinds[kind] as number) + 1;
    }
    if (length === 0) return;
    this.#lastCharacter =
      units[last] === DOT && last > 0 && units[last - 1] === DOT ? ELLIPSIS : (units[last] as number);
    // V8 keeps an integer of 30 bits in place, and allocates for a larger one.
    this.hash = hash >> 2;
    this.text += length;
    if (inLink) this.linkText += length;
    else this.#run += length;
  }
}
