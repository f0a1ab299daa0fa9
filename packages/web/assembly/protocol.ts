// The numbers that walk.ts and the tokenizer in assembly/ share. Both compile this file.

// The traits of a tag.
export const REPORTED = 1;
export const REPORTS_TEXT = 2;
export const REPORTS_CONTENT = 4;
export const RAW_TEXT = 8;
export const SCRIPT = 16;
export const PLAINTEXT = 32;
export const TEMPLATE = 64;
export const FOREIGN_ROOT = 128;
export const HOLDS_HTML = 256;
export const START_LEAVES_FOREIGN = 512;
export const END_LEAVES_FOREIGN = 1024;
/** Its text is not the page's own content. */
export const NAVIGATION = 2048;
export const NOSCRIPT = 4096;
export const LINK_TAG = 8192;
export const SETS_BASE = 16384;
/** Raw text that `</noscript>` ends too. */
export const ENDS_WITH_NOSCRIPT = 32768;

/** Text is counted only this far, so a page with content costs nothing after its first paragraphs. */
export const MAX_COUNTED_TEXT = 1000;

// An event is three 32-bit numbers: its kind, a name's id, and the length of its piece of the output.
export const EVENT_WORDS = 3;
/** Belongs to the next start tag. The piece is its value. */
export const ATTRIBUTE = 0;
/** The piece is the content of a raw text element. */
export const START = 1;
export const FOREIGN_START = 2;
export const END = 3;
export const TEXT = 4;
/** A whole `<a>` element. The piece is its URL and then its text, and the URL's length stands in place of an id. */
export const LINK = 5;

export const MAX_ORIGIN_BYTES = 512;
/** In characters. */
export const MAX_LINK_TEXT = 200;

/** Enough of a text, in bytes as written, for a link's text or a title after indentation is collapsed. */
export const MAX_RAW_TEXT = 4000;
