import { codeUnitsOf } from './code-units.ts';

const LETTERS = 26;
/** The trie's node for a text that starts no known word. All its edges lead back to it. */
const UNKNOWN = 0;
const ROOT = 1;

const isLower = (code: number): boolean => code >= 97 && code <= 122;
const isUpper = (code: number): boolean => code >= 65 && code <= 90;
const isDigit = (code: number): boolean => code >= 48 && code <= 57;

/** Finds known words in class names and ids. It is a trie, which reads each character once. */
export class WordFinder {
  readonly #edges: Uint16Array;
  readonly #bits: Int32Array;

  /** The words are in the letters a to z. */
  constructor(bitsByWord: ReadonlyMap<string, number>) {
    const size = ROOT + 1 + [...bitsByWord.keys()].join('').length;
    this.#edges = new Uint16Array(size * LETTERS);
    this.#bits = new Int32Array(size);
    let last = ROOT;
    for (const [word, bits] of bitsByWord) {
      let node = ROOT;
      for (const letter of word) {
        const edge = node * LETTERS + letter.charCodeAt(0) - 97;
        this.#edges[edge] ||= ++last;
        node = this.#edges[edge] as number;
      }
      this.#bits[node] = bits;
    }
  }

  /**
   * The bits of all known words in `text`. A word stands between separators or starts with a capital: `main-nav`,
   * `mainNav`, `MAIN_NAV`. It may end in one digit. Other digits beside it make it part of a hash, such as `x3nav`.
   */
  find(text: string): number {
    const edges = this.#edges;
    const { length } = text;
    const units = codeUnitsOf(text);
    let found = 0;
    let before = 0;
    let index = 0;
    let code = units[0] as number;
    while (index < length) {
      const first = code;
      code = units[++index] as number;
      if (!isLower(first) && !isUpper(first)) {
        before = first;
        continue;
      }
      const isCapitals = isUpper(first) && isUpper(code);
      const startsWord = !isDigit(before) && !isUpper(before) && !(isCapitals && isLower(before));
      const a = isCapitals ? 65 : 97;
      let node = startsWord ? (edges[ROOT * LETTERS + (first | 32) - 97] as number) : UNKNOWN;
      before = first;
      while (code >= a && code < a + LETTERS) {
        node = edges[node * LETTERS + code - a] as number;
        before = code;
        code = units[++index] as number;
      }
      const bits = this.#bits[node] as number;
      if (bits === 0) continue;
      const after = isDigit(code) && !isCapitals ? (units[index + 1] as number) : code;
      if (!isLower(after) && !isDigit(after)) found |= bits;
    }
    return found;
  }
}
