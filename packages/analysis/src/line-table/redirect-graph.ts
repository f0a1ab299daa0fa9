import { PagedArray } from '@trawl/dataset/scratch/paged-array';
import { OUTCOMES } from './columns.ts';
import type { LineTable } from './line-table.ts';

const REDIRECT = OUTCOMES.indexOf('redirect');
const ON_PATH = -1;
const IN_LOOP = -2;

/** Where each redirect ends, from the index's columns alone. Each line is walked once, however many chains pass it. */
export class RedirectGraph {
  /** One line of each loop. */
  readonly loops: PagedArray;
  readonly #index: LineTable;
  readonly #outcomes: PagedArray;
  /** The chain's last line plus one, or one of the marks above. 0 for a line that is no redirect. */
  readonly #ends: PagedArray;
  readonly #hops: PagedArray;
  readonly #isTarget: PagedArray;

  static of(index: LineTable): RedirectGraph {
    return index.memo('redirects', () => new RedirectGraph(index));
  }

  private constructor(index: LineTable) {
    this.loops = new PagedArray(index.cache);
    this.#index = index;
    this.#outcomes = index.column('outcome');
    this.#ends = index.emptyColumn();
    this.#hops = index.emptyColumn();
    this.#isTarget = index.emptyColumn();
    for (let line = 0; line < index.count; line++) if (this.#isUnwalked(line)) this.#walk(line);
  }

  /** The lines of the loop that `first` is in. */
  loopOf(first: number): number[] {
    const members = [first];
    for (let line = this.#targetOf(first); line !== first; line = this.#targetOf(line)) members.push(line);
    return members;
  }

  isRedirect(line: number): boolean {
    return this.#outcomes.get(line) === REDIRECT;
  }

  isTarget(line: number): boolean {
    return this.#isTarget.get(line) === 1;
  }

  /** The line that a link to `line` ends at, unless it ends in a loop. */
  endOf(line: number): number | undefined {
    const end = this.#ends.get(line);
    if (end === IN_LOOP) return undefined;
    return end > 0 ? end - 1 : line;
  }

  hopsFrom(line: number): number {
    return this.#hops.get(line);
  }

  #isUnwalked(line: number): boolean {
    return this.isRedirect(line) && this.#ends.get(line) === 0;
  }

  #targetOf(line: number): number {
    return this.#index.lineOfKey(this.#index.column('location').get(line));
  }

  #walk(first: number): void {
    const path: number[] = [];
    let line = first;
    while (line >= 0 && this.#isUnwalked(line)) {
      path.push(line);
      this.#ends.set(line, ON_PATH);
      line = this.#targetOf(line);
      if (line >= 0) this.#isTarget.set(line, 1);
    }
    if (line >= 0 && this.#ends.get(line) === ON_PATH) this.#closeLoop(path.splice(path.indexOf(line)));
    // A chain whose last target was never requested ends at its last redirect.
    const end = line < 0 ? path.at(-1) : this.endOf(line);
    let hops = line < 0 ? 0 : this.hopsFrom(line);
    for (const hop of path.reverse()) {
      this.#ends.set(hop, end === undefined ? IN_LOOP : end + 1);
      this.#hops.set(hop, ++hops);
    }
  }

  #closeLoop(members: number[]): void {
    this.loops.push(members[0] as number);
    for (const line of members) {
      this.#ends.set(line, IN_LOOP);
      this.#hops.set(line, members.length);
    }
  }
}
