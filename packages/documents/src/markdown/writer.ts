export const MAX_MARKDOWN_LENGTH = 20_000_000;
/** Every line repeats the prefix of each list and quote round it, so deeper ones are written at this depth. */
const MAX_NESTING = 12;

/** A quote or a list item. */
interface Container {
  /** Stands before its first line. */
  marker: string;
  /** Stands before its other lines. */
  indent: string;
  /** The same for all the items of one list. */
  list: object | undefined;
  blocks: number;
  /** The list of the last item that was written directly in it. */
  lastList: object | undefined;
}

function containerOf(marker: string, indent: string, list: object | undefined): Container {
  return { marker, indent, list, blocks: 0, lastList: undefined };
}

export function tooLarge(): Error {
  return new Error('the Markdown would be larger than 20 MB');
}

/** Writes blocks once, each line with the prefix of the quotes and list items that are open. */
export class Writer {
  readonly #parts: string[] = [];
  readonly #containers: Container[] = [containerOf('', '', undefined)];
  #length = 0;
  readonly #counted = { parts: 0, newlines: 0 };
  #lastWasParagraph = false;
  #lastItemWasShort = false;

  get isNested(): boolean {
    return this.#containers.length > 1;
  }

  get markdown(): string {
    return this.#parts.join('');
  }

  /** The number of the last line that was written, from 0. Only what is new since the last call is searched. */
  lastLine(): number {
    const counted = this.#counted;
    for (; counted.parts < this.#parts.length; counted.parts++) {
      const part = this.#parts[counted.parts] as string;
      for (let at = part.indexOf('\n'); at >= 0; at = part.indexOf('\n', at + 1)) counted.newlines++;
    }
    return counted.newlines;
  }

  inQuote(write: () => void): void {
    this.#within(containerOf('> ', '> ', undefined), write);
  }

  /** An item that gets no block is not written. */
  inItem(list: object, marker: string, write: () => void): void {
    this.#within(containerOf(marker, ' '.repeat(marker.length), list), write);
  }

  paragraph(text: string): void {
    this.block(text);
    this.#lastWasParagraph = true;
  }

  block(text: string): void {
    let firstPrefix = '';
    let prefix = '';
    let separator = '';
    const containers = this.#containers;
    for (let index = 0; index < containers.length; index++) {
      const container = containers[index] as Container;
      const inner = index + 1 < containers.length ? containers[index + 1] : undefined;
      firstPrefix += container.blocks === 0 ? container.marker : container.indent;
      prefix += container.indent;
      const holdsNewBlock = inner === undefined || inner.blocks === 0;
      if (holdsNewBlock) {
        if (container.blocks > 0) separator = this.#isTight(container, inner) ? '\n' : `\n${prefix.trimEnd()}\n`;
        container.blocks++;
        container.lastList = inner?.list;
      }
    }
    this.#append(separator + firstPrefix);
    if (prefix === '' || !text.includes('\n')) this.#append(text);
    else this.#appendLines(text, prefix);
    this.#lastWasParagraph = false;
  }

  /** True if `item` needs no blank line before it: it follows a one-line item, or opens a list under one. */
  #isTight(parent: Container, item: Container | undefined): boolean {
    if (item?.list === undefined || !this.#lastWasParagraph) return false;
    if (parent.lastList === item.list) return this.#lastItemWasShort;
    // Only these markers may interrupt a paragraph.
    return parent.list !== undefined && parent.blocks === 1 && (item.marker === '- ' || item.marker === '1. ');
  }

  #within(container: Container, write: () => void): void {
    if (this.#containers.length > MAX_NESTING) {
      write();
      return;
    }
    this.#containers.push(container);
    write();
    this.#containers.pop();
    if (container.blocks > 0) this.#lastItemWasShort = container.blocks === 1 || container.lastList !== undefined;
  }

  #appendLines(text: string, prefix: string): void {
    const blankPrefix = prefix.trimEnd();
    for (const [index, line] of text.split('\n').entries()) {
      this.#append(index === 0 ? line : `\n${line === '' ? blankPrefix : prefix}${line}`);
    }
  }

  #append(text: string): void {
    this.#length += text.length;
    if (this.#length > MAX_MARKDOWN_LENGTH) throw tooLarge();
    this.#parts.push(text);
  }
}
