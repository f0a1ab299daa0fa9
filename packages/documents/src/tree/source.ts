import { decodeHTML, decodeHTMLAttribute } from 'entities/decode';
import type { Token } from 'parse5';
import { HAS_CR_OR_NUL, HAS_NON_ASCII, HAS_REFERENCE } from '../../assembly/protocol.ts';

const WINDOW_BYTES = 8192;
const NEEDS_DECODING = /[\0\r&\x80-\xff]/;

/** A page in UTF-8. Only the pieces that are read get decoded, which spares scripts, styles and most attributes. */
export class Source {
  readonly bytes: Buffer;
  /** Parts of `bytes` as `latin1` gives them. Slicing these is faster than calling the Buffer's methods. */
  readonly #windows: string[];

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.#windows = new Array<string>(Math.floor(bytes.length / WINDOW_BYTES) + 1).fill('');
  }

  /** The page's end if there is no such `text`. */
  indexOf(text: string, start: number): number {
    const index = this.bytes.indexOf(text, start, 'latin1');
    return index < 0 ? this.bytes.length : index;
  }

  /** With one character for each byte. */
  latin1(start: number, end: number): string {
    const index = Math.floor(start / WINDOW_BYTES);
    const offset = index * WINDOW_BYTES;
    if (end > offset + WINDOW_BYTES) return this.bytes.toString('latin1', start, end);
    this.#windows[index] ||= this.bytes.toString('latin1', offset, offset + WINDOW_BYTES);
    return this.#windows[index].slice(start - offset, end - offset);
  }

  /** With its line ends as LF, NUL replaced, and its character references as they are written. */
  raw(start: number, end: number, traits = this.#traitsOf(start, end)): string {
    const text = traits & HAS_NON_ASCII ? this.bytes.toString('utf8', start, end) : this.latin1(start, end);
    return traits & HAS_CR_OR_NUL ? text.replace(/\r\n?/g, '\n').replaceAll('\0', '\uFFFD') : text;
  }

  text(start: number, end: number, traits = this.#traitsOf(start, end)): string {
    const text = this.raw(start, end, traits);
    return traits & HAS_REFERENCE ? decodeHTML(text) : text;
  }

  attributeValue(start: number, end: number, traits: number): string {
    const value = this.raw(start, end, traits);
    return traits & HAS_REFERENCE ? decodeHTMLAttribute(value) : value;
  }

  /** For a piece that the lexer has not read. It may name a trait that the piece lacks. */
  #traitsOf(start: number, end: number): number {
    return NEEDS_DECODING.test(this.latin1(start, end)) ? HAS_NON_ASCII | HAS_CR_OR_NUL | HAS_REFERENCE : 0;
  }
}

/** An attribute whose value is decoded when it is first read. Its fields are declared as those in nodes.ts are. */
export class LazyAttribute implements Token.Attribute {
  declare name: string;
  /** The page, until the value has been read. */
  declare private content: Source | string;
  declare private readonly start: number;
  declare private readonly end: number;
  declare private readonly traits: number;

  constructor(name: string, source: Source, start: number, end: number, traits: number) {
    this.name = name;
    this.content = source;
    this.start = start;
    this.end = end;
    this.traits = traits;
  }

  get value(): string {
    if (typeof this.content !== 'string') this.content = this.content.attributeValue(this.start, this.end, this.traits);
    return this.content;
  }
}
