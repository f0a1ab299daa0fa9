const BLOCK_BITS = 14;
const BLOCK_MASK = (1 << BLOCK_BITS) - 1;

type Block = Uint8Array | Int32Array | Float64Array;

/** A number for each line, 0 until set. Kept in blocks, so growing copies nothing and unused stretches cost nothing. */
export class Column {
  readonly #blocks: (Block | undefined)[] = [];
  readonly #Block: new (
    length: number,
  ) => Block;

  constructor(kind: new (length: number) => Block) {
    this.#Block = kind;
  }

  get(line: number): number {
    return this.#blocks[line >>> BLOCK_BITS]?.[line & BLOCK_MASK] ?? 0;
  }

  set(line: number, value: number): void {
    const block = this.#blocks[line >>> BLOCK_BITS] ?? new this.#Block(BLOCK_MASK + 1);
    this.#blocks[line >>> BLOCK_BITS] = block;
    block[line & BLOCK_MASK] = value;
  }
}

/** FNV-1a, never 0. A match is only ever a hint: the text itself is compared afterwards. */
export function hashOf(text: string, start = 0, end = text.length): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash ^ (hash >>> 15) || 1;
}
