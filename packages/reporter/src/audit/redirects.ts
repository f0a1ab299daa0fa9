import type { Visit } from '@trawl/core';
import { Column } from './columns.ts';
import { type Findings, Listing, MAX_RELATED, type Row, relate } from './findings.ts';
import { answerOf, Kind, type Lines } from './lines.ts';
import { repeat } from './repeat.ts';
import { Sorter } from './sorter.ts';
import type { Workspace } from './workspace.ts';

const ON_PATH = -1;
const LOOPS = -2;

/** Where each redirect ends. Every line is walked once, however many chains pass through it. */
export class Redirects {
  readonly #lines: Lines;
  /** The chain's last line plus one, or one of the marks above. */
  readonly #ends = new Column(Int32Array);
  readonly #hops = new Column(Int32Array);
  readonly #isTarget = new Column(Uint8Array);
  /** For the member of each loop whose URL sorts first: the loop's length. */
  readonly #loopLengths = new Column(Int32Array);

  private constructor(lines: Lines) {
    this.#lines = lines;
  }

  static async follow(lines: Lines): Promise<Redirects> {
    const redirects = new Redirects(lines);
    await repeat(lines.count, (line) => {
      if (redirects.#isUnwalked(line)) redirects.#walk(line);
    });
    return redirects;
  }

  /** The line that a link to `line` ends at, unless it ends in a loop. */
  endOf(line: number): number | undefined {
    const end = this.#ends.get(line);
    if (end === LOOPS) return undefined;
    return end > 0 ? end - 1 : line;
  }

  isTarget(line: number): boolean {
    return this.#isTarget.get(line) === 1;
  }

  async findings(workspace: Workspace): Promise<{ loops: Findings; chains: Findings }> {
    const lines = this.#lines;
    const found = new Sorter<[url: string, hops: number, endUrl: string, answer: string, isLoop: boolean]>(workspace);
    await repeat(lines.count, (line) => {
      if (lines.kinds.get(line) !== Kind.redirect) return;
      const visit = lines.at(line);
      if (this.#loopLengths.get(line) > 0) found.add([visit.url, this.#loopLengths.get(line), '', '', true]);
      if (this.isTarget(line)) return;
      const end = this.endOf(line);
      found.add([visit.url, this.#hops.get(line), ...ending(end === undefined ? undefined : lines.at(end)), false]);
    });
    const loops = new Listing('redirect-loops', ['url', 'hops'], workspace);
    const chains = new Listing('redirects', ['url', 'hops', 'final_url', 'final_answer'], workspace);
    await found.drain(([url, hops, endUrl, answer, isLoop]) => {
      (isLoop ? loops : chains).record(isLoop ? [url, hops] : [url, hops, endUrl, answer]);
      (isLoop ? loops : chains).offer({ url, weight: hops, cells: isLoop ? [hops] : [answer, hops] });
    });
    const findings = { loops: loops.finish(), chains: chains.finish() };
    for (const row of [...findings.loops.rows, ...findings.chains.rows]) this.#listHops(row);
    return findings;
  }

  #isUnwalked(line: number): boolean {
    return this.#lines.kinds.get(line) === Kind.redirect && this.#ends.get(line) === 0;
  }

  #walk(first: number): void {
    const path: number[] = [];
    let line: number | undefined = first;
    for (let visit = this.#lines.at(first); line !== undefined && this.#isUnwalked(line); ) {
      path.push(line);
      this.#ends.set(line, ON_PATH);
      const next = visit.location === undefined ? undefined : this.#lines.find(visit.location);
      line = next?.line;
      if (next) this.#isTarget.set(next.line, 1);
      visit = next?.visit ?? visit;
    }
    if (line !== undefined && this.#ends.get(line) === ON_PATH) this.#closeLoop(path.splice(path.indexOf(line)));
    const end = line === undefined ? path.at(-1) : this.endOf(line);
    let hops = line === undefined ? 0 : this.#hops.get(line);
    for (const hop of path.reverse()) {
      this.#ends.set(hop, end === undefined ? LOOPS : end + 1);
      this.#hops.set(hop, ++hops);
    }
  }

  #closeLoop(members: number[]): void {
    let least: { line: number; url: string } | undefined;
    for (const line of members) {
      this.#ends.set(line, LOOPS);
      this.#hops.set(line, members.length);
      const { url } = this.#lines.at(line);
      if (!least || url < least.url) least = { line, url };
    }
    if (least) this.#loopLengths.set(least.line, members.length);
  }

  #listHops(row: Row): void {
    let visit = this.#lines.find(row.url)?.visit;
    for (let hop = 0; hop < Math.min(row.weight, MAX_RELATED) && visit?.location !== undefined; hop++) {
      const { location } = visit;
      visit = this.#lines.find(location)?.visit;
      relate(row, location, visit ? answerOf(visit) : 'not requested');
    }
    if (row.related && row.weight > MAX_RELATED) row.related.count = row.weight;
  }
}

function ending(end: Visit | undefined): [url: string, answer: string] {
  if (end === undefined) return ['', 'loop'];
  if (end.outcome !== 'redirect') return [end.finalUrl ?? end.url, answerOf(end)];
  return end.location === undefined ? ['', 'no location'] : [end.location, 'not requested'];
}
