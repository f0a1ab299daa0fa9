/** Sums over some of a page's blocks. Amounts of text count characters other than white space. */
export class Totals {
  blocks = 0;
  headings = 0;
  /** The blocks that have a currency sign. */
  prices = 0;
  text = 0;
  linkText = 0;
  /** The text in sentences: outside links, in lines that are longer than a label. */
  prose = 0;
  images = 0;
  /** The indexes of its first and last block. */
  first = -1;
  last = -1;

  /** `part` must come after what has been added so far. */
  add(part: Totals): void {
    if (part.blocks === 0) return;
    if (this.blocks === 0) this.first = part.first;
    this.last = part.last;
    this.blocks += part.blocks;
    this.headings += part.headings;
    this.prices += part.prices;
    this.text += part.text;
    this.linkText += part.linkText;
    this.prose += part.prose;
    this.images += part.images;
  }
}
