// Walks the blocks of a deflate stream (RFC 1951) without inflating it. zlib knows where they lie, but Node does not say.

const STORED = 0;
const FIXED = 1;
const END_OF_BLOCK = 256;
const CODE_LENGTH_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
/** For the code length symbols 16, 17 and 18: the least count, and the bits that add to it. */
const REPEATS: [least: number, bits: number][] = [
  [3, 2],
  [3, 3],
  [11, 7],
];

/** A block's codes cost as much to build as this many bytes do to walk, so a stream of smaller blocks is declined. */
const MIN_BYTES_PER_BLOCK = 2048;
const FREE_BLOCKS = 8;

const MAX_CODE_BITS = 15;

/**
 * The steps through a block, by the stream's next `STEP_BITS` bits: first for a literal or a length, then for a distance.
 * A step is the number of bits to skip, plus `DISTANCES` if a distance follows. It is 0 for a longer code, and for the
 * block's end.
 */
const STEP_BITS = 11;
const DISTANCES = 1 << STEP_BITS;
const steps = new Uint16Array(2 * DISTANCES);

/** A canonical prefix code: how many symbols have each length, and the symbols in the order of their codes. */
interface Code {
  counts: number[];
  symbols: number[];
}

/** Positions in bits. */
export interface LastBlock {
  start: number;
  end: number;
}

class BitReader {
  position = 0;
  readonly words: DataView;

  constructor(bytes: Uint8Array) {
    this.words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  take(count: number): number {
    const value = peek(this.words, this.position) & ((1 << count) - 1);
    this.position += count;
    return value;
  }

  /** Reads a code bit by bit. Bits that are no code end the block, so that no stream can hold the walk in one place. */
  symbol({ counts, symbols }: Code): number {
    let offset = 0;
    let passed = 0;
    for (let length = 1; length <= MAX_CODE_BITS; length++) {
      const count = counts[length] as number;
      offset = offset * 2 + this.take(1);
      if (offset < count) return symbols[passed + offset] as number;
      offset -= count;
      passed += count;
    }
    return END_OF_BLOCK;
  }
}

/** At least 25 bits. */
function peek(words: DataView, position: number): number {
  return words.getInt32(position >> 3, true) >> (position & 7);
}

/**
 * For a stream that zlib has accepted, under 256 MB and followed by at least four bytes, since it is read in words.
 * Gives nothing for one of many small blocks.
 */
export function lastBlockOf(stream: Uint8Array): LastBlock | undefined {
  const bits = new BitReader(stream);
  for (let blocks = 0; blocks < FREE_BLOCKS + stream.length / MIN_BYTES_PER_BLOCK; blocks++) {
    const start = bits.position;
    const isLast = bits.take(1) === 1;
    const type = bits.take(2);
    if (type === STORED) skipStored(bits);
    else skipSymbols(bits, ...(type === FIXED ? fixedCodes() : readCodes(bits)));
    if (isLast) return { start, end: bits.position };
  }
  return undefined;
}

function skipStored(bits: BitReader): void {
  bits.position = (bits.position + 7) & ~7;
  const length = bits.take(16);
  bits.position += 16 + length * 8;
}

function skipSymbols(bits: BitReader, literals: Code, distances: Code): void {
  fillSteps(steps.subarray(0, DISTANCES), literals, stepPastLiteral);
  fillSteps(steps.subarray(DISTANCES), distances, stepPastDistance);
  for (let table = 0; ; ) {
    table = takeSteps(bits, table);
    const symbol = bits.symbol(table === DISTANCES ? distances : literals);
    if (symbol === END_OF_BLOCK) return;
    const step = table === DISTANCES ? stepPastDistance(symbol) : stepPastLiteral(symbol);
    bits.position += step & ~DISTANCES;
    table = step & DISTANCES;
  }
}

/** Nearly all the time goes here, so the loop has no branch but its end. Gives the table that had no step. */
function takeSteps(bits: BitReader, firstTable: number): number {
  const { words } = bits;
  let { position } = bits;
  let table = firstTable;
  for (;;) {
    const step = steps[table | (peek(words, position) & (DISTANCES - 1))] as number;
    if (step === 0) break;
    position = (position + (step & ~DISTANCES)) | 0;
    table = step & DISTANCES;
  }
  bits.position = position;
  return table;
}

/** What follows a symbol's code: a match's length and its distance each have extra bits. */
function stepPastLiteral(symbol: number): number {
  if (symbol < END_OF_BLOCK) return 0;
  return DISTANCES + (symbol > 264 && symbol < 285 ? (symbol - 261) >> 2 : 0);
}

function stepPastDistance(symbol: number): number {
  return Math.max(0, (symbol >> 1) - 1);
}

/** The table for each length of code doubles the one before. */
function fillSteps(table: Uint16Array, { counts, symbols }: Code, stepPast: (symbol: number) => number): void {
  let code = 0;
  let index = 0;
  table[0] = 0;
  for (let length = 1; length <= STEP_BITS; length++) {
    const half = 1 << (length - 1);
    table.copyWithin(half, 0, half);
    for (const end = index + (counts[length] as number); index < end; index++, code++) {
      const symbol = symbols[index] as number;
      if (symbol !== END_OF_BLOCK) table[reversed(code, length)] = length + stepPast(symbol);
    }
    code *= 2;
  }
}

function fixedCodes(): [literals: Code, distances: Code] {
  return [codeOf(new Uint8Array(288).fill(8).fill(9, 144, 256).fill(7, 256, 280)), codeOf(new Uint8Array(32).fill(5))];
}

function readCodes(bits: BitReader): [literals: Code, distances: Code] {
  const literalCount = bits.take(5) + 257;
  const lengths = new Uint8Array(literalCount + bits.take(5) + 1);
  const ownLengths = new Uint8Array(CODE_LENGTH_ORDER.length);
  for (const symbol of CODE_LENGTH_ORDER.slice(0, bits.take(4) + 4)) ownLengths[symbol] = bits.take(3);
  const code = codeOf(ownLengths);

  let at = 0;
  while (at < lengths.length) {
    const symbol = bits.symbol(code);
    if (symbol < 16) {
      lengths[at++] = symbol;
    } else {
      const [least, extraBits] = REPEATS[symbol - 16] as [number, number];
      const count = least + bits.take(extraBits);
      if (symbol === 16) lengths.fill(lengths[at - 1] ?? 0, at, at + count);
      at += count;
    }
  }
  return [codeOf(lengths.subarray(0, literalCount)), codeOf(lengths.subarray(literalCount))];
}

/** The code in which each symbol has its length. */
function codeOf(lengths: Uint8Array): Code {
  const byLength: number[][] = [];
  for (let length = 0; length <= MAX_CODE_BITS; length++) byLength.push([]);
  for (let symbol = 0; symbol < lengths.length; symbol++) byLength[lengths[symbol] as number]?.push(symbol);
  return { counts: byLength.map(({ length }) => length), symbols: ([] as number[]).concat(...byLength.slice(1)) };
}

function reversed(code: number, length: number): number {
  let result = 0;
  for (let bit = 0; bit < length; bit++) result = (result << 1) | ((code >> bit) & 1);
  return result;
}
