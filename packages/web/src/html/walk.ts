import type { Url } from '@trawl/core';
import { ATTRIBUTE, END, EVENT_WORDS, FOREIGN_START, LINK, TEXT } from '../../assembly/protocol.ts';
import { type Interests, type TextAmount, Tokenizer } from './tokenizer.ts';

export { MAX_LINK_TEXT, MAX_RAW_TEXT } from '../../assembly/protocol.ts';

/** Every value and text of a walk is as written, with one character for each byte of UTF-8. */
export interface Tag {
  /** In lower case. It may be empty for a tag that is reported only because of `anyTagWith`. */
  name: string;
  /** Flat: `[name, value, name, value, ...]`. Only those that were asked for. */
  attributes: string[];
}

export interface Visitor {
  /** `content` is empty unless the tag is in `contentOf`. `foreign` is true in SVG and MathML. */
  start(tag: Tag, content: string, foreign: boolean): void;
  /** The end of an element in `textOf`. */
  end(name: string): void;
  /** Text inside an element in `textOf`. It stops once `MAX_RAW_TEXT` bytes have come since the last one started. */
  text(raw: string): void;
  /** What a link that starts with a slash is joined to, for `link`. */
  readonly origin?: string;
  /** Takes the place of the calls above for most `<a>` elements that need no decoding. Its text has been tidied. */
  link?(url: Url, text: string): void;
}

/** WebAssembly's memory never shrinks, so a tokenizer that has held a larger page is let go. */
const MAX_RETAINED_BYTES = 8 * 1024 * 1024;

const tokenizers = new WeakMap<Interests, Tokenizer>();

export function rawAttribute({ attributes }: Tag, name: string): string | undefined {
  for (let i = 0; i < attributes.length; i += 2) if (attributes[i] === name) return attributes[i + 1];
  return undefined;
}

/**
 * Shows the visitor the tags of a page as the HTML tokenizer finds them with scripts off, less those in templates.
 * `interests` should be a constant: each one gets a tokenizer of its own.
 */
export function walk(utf8: Uint8Array, xml: boolean, interests: Interests, visitor: Visitor): TextAmount {
  const tokenizer = tokenizers.get(interests) ?? new Tokenizer(interests);
  if (utf8.length > MAX_RETAINED_BYTES) tokenizers.delete(interests);
  else tokenizers.set(interests, tokenizer);

  tokenizer.begin(utf8, xml, visitor.origin);
  for (let batch = tokenizer.nextBatch(); batch !== undefined; batch = tokenizer.nextBatch()) {
    replay(batch.events, batch.pieces, tokenizer.names, visitor);
  }
  return tokenizer.textAmount;
}

function replay(events: Int32Array, pieces: string, names: string[], visitor: Visitor): void {
  let attributes: string[] = [];
  let at = 0;
  for (let i = 0; i < events.length; i += EVENT_WORDS) {
    const kind = events[i];
    const id = events[i + 1] as number;
    const start = at;
    at += events[i + 2] as number;
    if (kind === LINK) {
      visitor.link?.(pieces.slice(start, start + id) as Url, pieces.slice(start + id, at));
      continue;
    }
    const name = names[id] as string;
    const piece = pieces.slice(start, at);
    if (kind === ATTRIBUTE) attributes.push(name, piece);
    else if (kind === TEXT) visitor.text(piece);
    else if (kind === END) visitor.end(name);
    else {
      visitor.start({ name, attributes }, piece, kind === FOREIGN_START);
      attributes = [];
    }
  }
}
