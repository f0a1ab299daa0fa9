import { repeat } from './repeat.ts';
import type { Draft, Workspace } from './workspace.ts';

const RUN_BYTES = 1 << 18;
const READ_BYTES = 1 << 12;
/** Each run that is being merged has a buffer, so more runs than this are first merged into longer ones. */
const MAX_RUNS = 512;

/** Sorts any number of records by their JSON text, on disk, which frees the output from the order of the lines. */
export class Sorter<Entry extends unknown[]> {
  readonly #spill: Draft;
  readonly #runs: { start: number; end: number }[] = [];
  #spilledBytes = 0;
  /** Bytes, because strings that wait here would outlive the young generation and grow the heap. */
  #waiting = Buffer.alloc(0);
  #used = 0;
  #count = 0;

  constructor(workspace: Workspace) {
    this.#spill = workspace.draft('sorting');
  }

  add(entry: Entry): void {
    const text = `${JSON.stringify(entry)}\n`;
    const room = text.length * 3;
    if (this.#used + room > this.#waiting.length) {
      if (this.#used > 0) this.#spillRun();
      if (room > this.#waiting.length) this.#waiting = Buffer.allocUnsafe(Math.max(room, RUN_BYTES));
    }
    this.#used += this.#waiting.write(text, this.#used);
    this.#count++;
  }

  async drain(use: (entry: Entry) => void): Promise<void> {
    const entries = this.entries();
    await repeat(this.#count, () => use(entries.next().value));
    this.#spill.discard();
  }

  /** The entries in order, once. */
  *entries(): Generator<Entry> {
    if (this.#runs.length === 0) {
      for (const text of this.#takeSorted()) yield JSON.parse(text);
      return;
    }
    this.#spillRun();
    while (this.#runs.length > MAX_RUNS) {
      const start = this.#spilledBytes;
      for (const text of this.#merged(this.#runs.splice(0, MAX_RUNS))) this.#write(text);
      this.#runs.push({ start, end: this.#spilledBytes });
    }
    for (const text of this.#merged(this.#runs)) yield JSON.parse(text);
  }

  *#merged(runs: { start: number; end: number }[]): Generator<string> {
    // A sorted array is a heap.
    const heap = runs
      .map(({ start, end }) => new Run(this.#spill, start, end))
      .sort((a, b) => (a.first < b.first ? -1 : 1));
    for (let least = heap[0] as Run; least.first !== EXHAUSTED; least = heap[0] as Run) {
      yield least.first;
      least.advance();
      sink(heap, least);
    }
  }

  #takeSorted(): string[] {
    const texts = this.#used === 0 ? [] : this.#waiting.toString('utf8', 0, this.#used - 1).split('\n');
    this.#used = 0;
    return texts.sort();
  }

  #spillRun(): void {
    const start = this.#spilledBytes;
    this.#write(this.#takeSorted().join('\n'));
    this.#runs.push({ start, end: this.#spilledBytes });
  }

  #write(lines: string): void {
    this.#spill.write(`${lines}\n`);
    this.#spilledBytes += Buffer.byteLength(lines) + 1;
  }
}

/** Sorts after every record, since each starts with `[`. */
const EXHAUSTED = '~';

class Run {
  first = '';
  readonly #file: Draft;
  readonly #end: number;
  #offset: number;
  #buffer = Buffer.allocUnsafe(READ_BYTES);
  #start = 0;
  #filled = 0;

  constructor(file: Draft, start: number, end: number) {
    this.#file = file;
    this.#offset = start;
    this.#end = end;
    this.advance();
  }

  advance(): void {
    if (this.#offset >= this.#end) {
      this.first = EXHAUSTED;
      return;
    }
    let newline = this.#buffer.indexOf(0x0a, this.#start);
    for (let tries = 0; newline < 0 || newline >= this.#filled; tries++) {
      if (tries > 0) this.#buffer = Buffer.allocUnsafe(this.#buffer.length * 2);
      this.#filled = this.#file.readBack(this.#buffer, this.#offset);
      this.#start = 0;
      newline = this.#buffer.indexOf(0x0a);
    }
    this.first = this.#buffer.toString('utf8', this.#start, newline);
    this.#offset += newline + 1 - this.#start;
    this.#start = newline + 1;
  }
}

function sink(heap: Run[], run: Run): void {
  let at = 0;
  for (;;) {
    const left = heap[2 * at + 1];
    const right = heap[2 * at + 2];
    const child = left && right && right.first < left.first ? right : left;
    if (!child || child.first >= run.first) break;
    heap[at] = child;
    at = 2 * at + (child === left ? 1 : 2);
  }
  heap[at] = run;
}
