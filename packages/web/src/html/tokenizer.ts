// Loads the WebAssembly tokenizer, and tells it which names mean what.
import * as protocol from '../../assembly/protocol.ts';
import binary from '../../assembly/tokenizer.ts?wasm';

/** What a walk reports. All names are in lower case. */
export interface Interests {
  /** The start tags to report, each with the attributes to report of it. */
  tags: Record<string, string[]>;
  /** Attributes, such as `id`, for which any start tag is reported. */
  anyTagWith?: string[];
  /** Those of `tags` whose text and end tag are reported. */
  textOf?: string[];
  /** Those of `tags` whose raw text, such as a title's or a style's, comes with the start tag. */
  contentOf?: string[];
}

/** Characters other than white space. Neither count is exact past `MAX_COUNTED_TEXT`. */
export interface TextAmount {
  shown: number;
  /** Outside navigation and the elements of `textOf`. */
  content: number;
}

/** The exports of assembly/tokenizer.ts. */
interface Exports {
  memory: { buffer: ArrayBuffer; grow(pages: number): number };
  page: { value: number };
  origin: { value: number };
  events: { value: number };
  outputEnd: { value: number };
  shownCharacters: { value: number };
  contentCharacters: { value: number };
  define(from: number, end: number, id: number, traits: number, bit: bigint, attributes: bigint): void;
  begin(length: number, isXml: boolean, attributesOfAnyTag: bigint): void;
  setOrigin(length: number, idOfHref: number): void;
  nextBatch(): number;
}

// TypeScript has these only in its library for browsers.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Exports };
};

const WASM_PAGE_BYTES = 64 * 1024;
const PADDING_BYTES = 32;
/** Sets of attributes and of text elements are 64-bit numbers. */
const MAX_SET_SIZE = 64;

const BREAKOUTS =
  'b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing menu meta ' +
  'nobr ol p pre ruby s small span strong strike sub sup table tt u ul var';
const WRAPPERS = 'a article aside button figure footer header label main nav section td template th tr';

const HTML_TRAITS: [trait: number, names: string][] = [
  [protocol.RAW_TEXT, 'title textarea style xmp iframe noembed noframes'],
  // A tracker's `<noscript><iframe/></noscript>` would otherwise hide the rest of a page that people see whole.
  [protocol.ENDS_WITH_NOSCRIPT, 'iframe'],
  [protocol.SCRIPT, 'script'],
  [protocol.PLAINTEXT, 'plaintext'],
  [protocol.TEMPLATE, 'template'],
  [protocol.NAVIGATION, 'nav header footer aside'],
  [protocol.NOSCRIPT, 'noscript'],
  [protocol.LINK_TAG, 'a'],
  [protocol.SETS_BASE, 'base'],
  [protocol.FOREIGN_ROOT, 'svg math'],
  [protocol.HOLDS_HTML, 'foreignobject desc title mi mo mn ms mtext'],
  // These start tags end an unclosed `<svg>` or `<math>`, and these end tags are taken to close an element around it.
  [protocol.START_LEAVES_FOREIGN, BREAKOUTS],
  [protocol.END_LEAVES_FOREIGN, `${BREAKOUTS} ${WRAPPERS}`],
];

let compiled: object | undefined;

export class Tokenizer {
  /** By id. The first stands for any name that the tokenizer does not know. */
  readonly names = [''];
  readonly #wasm: Exports;
  readonly #pageStart: number;
  readonly #globalAttributes: bigint;
  #memory: Buffer;

  constructor(interests: Interests) {
    const { tags, anyTagWith = [], textOf = [], contentOf = [] } = interests;
    compiled ??= new WebAssembly.Module(Buffer.from(binary, 'base64'));
    this.#wasm = new WebAssembly.Instance(compiled).exports;
    this.#pageStart = this.#wasm.page.value;
    this.#memory = Buffer.from(this.#wasm.memory.buffer);

    const members = [...new Set([...Object.values(tags).flat(), ...anyTagWith, ...textOf])];
    if (members.length > MAX_SET_SIZE) throw new Error(`A walk takes at most ${MAX_SET_SIZE} attribute names.`);
    const setOf = (names: string[]): bigint =>
      members.reduce((set, member, index) => (names.includes(member) ? set | (1n << BigInt(index)) : set), 0n);
    this.#globalAttributes = setOf(anyTagWith);

    const traits = new Map(members.map((name) => [name, 0]));
    const mark = (trait: number, names: string[]): void => {
      for (const name of names) traits.set(name, (traits.get(name) ?? 0) | trait);
    };
    for (const [trait, names] of HTML_TRAITS) mark(trait, names.split(' '));
    mark(protocol.REPORTED, Object.keys(tags));
    mark(protocol.REPORTS_TEXT, textOf);
    mark(protocol.REPORTS_CONTENT, contentOf);
    for (const [name, itsTraits] of traits) {
      this.#load(Buffer.from(name));
      const end = this.#pageStart + name.length;
      this.#wasm.define(this.#pageStart, end, this.names.length, itsTraits, setOf([name]), setOf(tags[name] ?? []));
      this.names.push(name);
    }
  }

  /** With an `origin`, plain links come as `LINK` events. */
  begin(page: Uint8Array, xml: boolean, origin = ''): void {
    this.#load(page);
    const fits = origin.length <= protocol.MAX_ORIGIN_BYTES;
    const length = fits ? this.#memory.write(origin, this.#wasm.origin.value, 'latin1') : 0;
    this.#wasm.setOrigin(length, this.names.indexOf('href'));
    this.#wasm.begin(page.length, xml, this.#globalAttributes);
  }

  /** The next events, as protocol.ts lays them out, and their pieces, with one character for each byte. */
  nextBatch(): { events: Int32Array; pieces: string } | undefined {
    const count = this.#wasm.nextBatch();
    if (count === 0) return undefined;
    return {
      events: new Int32Array(this.#memory.buffer, this.#wasm.events.value, count * protocol.EVENT_WORDS),
      pieces: this.#memory.toString('latin1', this.#pageStart, this.#wasm.outputEnd.value),
    };
  }

  get textAmount(): TextAmount {
    return { shown: this.#wasm.shownCharacters.value, content: this.#wasm.contentCharacters.value };
  }

  #load(bytes: Uint8Array): void {
    const end = this.#pageStart + bytes.length;
    const lacking = end + PADDING_BYTES - this.#memory.length;
    if (lacking > 0) {
      this.#wasm.memory.grow(Math.ceil(lacking / WASM_PAGE_BYTES));
      this.#memory = Buffer.from(this.#wasm.memory.buffer);
    }
    this.#memory.set(bytes, this.#pageStart);
    this.#memory.fill(0, end, end + PADDING_BYTES);
  }
}
