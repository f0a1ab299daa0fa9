// The numbers that src/tree and the lexer in assembly/ share. Both compile this file.

// What a piece of a page holds, as bits. A piece without any of the last three needs no decoding.
export const HAS_WORDS = 1;
export const HAS_NON_ASCII = 2;
export const HAS_CR_OR_NUL = 4;
export const HAS_REFERENCE = 8;

/** A page repeats its names and classes, so tokens refer to them by their slot in a table of this size. */
export const SLOTS = 2048;

// A token is five 32-bit numbers: its kind, a slot, and the start, the end and the traits of its piece of the page.
export const TOKEN_WORDS = 5;
export const TEXT = 0;
/** The slot holds its name. So it does for the next three. */
export const START_TAG = 1;
export const SELF_CLOSING_TAG = 2;
export const END_TAG = 3;
/** Belongs to the next start tag. The piece is its value. */
export const ATTRIBUTE = 4;
/** A `class` attribute of the next start tag. The slot holds its value. */
export const CLASS = 5;
/** From here on, the slot holds the piece. */
export const NEW_NAME = 6;
export const NEW_CLASS = 7;
/** A NUL, or a `<` that starts no tag, at the start of the piece. It ends a batch, and the caller reads it. */
export const OTHER = 8;
