import { keyOf } from '@trawl/dataset/scratch/keys';
import type { ClickStep } from '../answers.ts';
import type { LineTable } from '../line-table/line-table.ts';
import { forEachLinkTo } from '../line-table/links.ts';
import { type PackedRow, type Section, shortened } from './listing.ts';

/** Listed URLs that get a click path, and pages on the way to them. The caps keep the report small and quick to write. */
const MAX_LISTED = 10_000;
const MAX_ANCESTORS = 10_000;

/** `from` is another step's position, or -1 where a path starts. `text` is that of the link that leads here. */
export type Step = [url: string, from: number, via: ClickStep['via'], text: string];

/** The worst rows of every list come first, then the others that can be searched. */
function* listedUrls(sections: Section[]): Generator<string> {
  for (const { url, related } of sections.flatMap(({ rows }) => rows)) {
    yield url;
    for (const [page] of related?.kept ?? []) yield page;
  }
  for (const { json } of sections) {
    for (const [url, , , , , related] of JSON.parse(json.toString()) as PackedRow[]) {
      yield url;
      for (const [page] of related) yield page;
    }
  }
}

/** The ways from the seeds to the listed pages, as one tree. */
export function tracePaths(sections: Section[], index: LineTable): Step[] {
  const positions = new Map<string, number>();
  const enter = (url: string): number => {
    if (!positions.has(url)) positions.set(url, positions.size);
    return positions.get(url) as number;
  };
  for (const url of listedUrls(sections)) {
    if (positions.size === MAX_LISTED) break;
    if (index.lineOf(url) >= 0) enter(url);
  }
  const limit = positions.size + MAX_ANCESTORS;
  const steps: Step[] = [];
  // A Map's iterator also visits what is entered on the way.
  for (const url of positions.keys()) {
    const from = index.findHead(url)?.from;
    // Of all that can lead to a URL, only a sitemap has no line.
    if (from === undefined) steps.push([url, -1, 'start', '']);
    else if (from === null) steps.push([url, -1, 'seed', '']);
    else if (!positions.has(from) && positions.size >= limit) steps.push([url, -1, 'cut', '']);
    else steps.push([url, enter(from), index.lineOf(from) < 0 ? 'sitemap' : 'related', '']);
  }
  addLinkTexts(steps, index);
  return steps;
}

/** Reads each page on the way once, however many steps lead on from it. */
function addLinkTexts(steps: Step[], index: LineTable): void {
  const stepsBySource = new Map<number, Map<number, Step>>();
  for (const step of steps) {
    const [url, from, via] = step;
    if (via === 'related') stepsBySource.set(from, (stepsBySource.get(from) ?? new Map()).set(keyOf(url), step));
  }
  for (const [from, stepsByKey] of stepsBySource) {
    const line = index.lineOf((steps[from] as Step)[0]);
    const isWanted = (key: number): boolean => stepsByKey.has(key);
    forEachLinkTo(index, line, isWanted, (url, { via, text = '' }) => {
      stepsByKey.get(keyOf(url))?.splice(2, 2, via, shortened(text));
      stepsByKey.delete(keyOf(url));
    });
  }
}
