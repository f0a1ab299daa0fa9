import { answerOf, inWords, type Visit } from '@trawl/core';
import { forEachOf } from '@trawl/dataset/scratch/repeat';
import { Sorter } from '@trawl/dataset/scratch/sorter';
import type { Workspace } from '@trawl/dataset/scratch/workspace';
import type { LineTable } from '../line-table/line-table.ts';
import { RedirectGraph } from '../line-table/redirect-graph.ts';
import { chainStarts } from './finding-lines.ts';
import { type Listing, MAX_RELATED, type OpenListing, type Related, type Row } from './listing.ts';

/** Lists each loop under the URL of it that sorts first, and each chain under its first URL. */
export async function findRedirects(index: LineTable, open: OpenListing, workspace: Workspace): Promise<void> {
  const graph = RedirectGraph.of(index);
  const loops = new Sorter<[url: string, hops: number]>(workspace);
  await forEachOf(graph.loops, (member) => {
    const members = graph.loopOf(member);
    const [first = ''] = members.map((line) => index.head(line).url).sort();
    loops.add([first, members.length]);
  });
  const loopListing = open('redirect-loops', ['url', 'hops']);
  await loops.drain(([url, hops]) => {
    loopListing.record([url, hops]);
    addWithHops(index, loopListing, { url, weight: hops, cells: [hops] });
  });

  const chains = new Sorter<[url: string, hops: number, endUrl: string, answer: string]>(workspace);
  await forEachOf(chainStarts(index), (line) => {
    const end = graph.endOf(line);
    chains.add([
      index.head(line).url,
      graph.hopsFrom(line),
      ...ending(end === undefined ? undefined : index.head(end)),
    ]);
  });
  const chainListing = open('redirects', ['url', 'hops', 'final_url', 'final_answer']);
  await chains.drain(([url, hops, endUrl, answer]) => {
    chainListing.record([url, hops, endUrl, answer]);
    addWithHops(index, chainListing, { url, weight: hops, cells: [inWords(answer), hops] });
  });
}

/** The first few of a chain's `count` hops, each with its answer. */
function hopsOf(index: LineTable, url: string, count: number): Related[] {
  const hops: Related[] = [];
  let visit = index.findHead(url);
  while (hops.length < Math.min(count, MAX_RELATED) && visit?.location !== undefined) {
    const { location } = visit;
    visit = index.findHead(location);
    hops.push([location, visit ? inWords(answerOf(visit)) : 'not requested']);
  }
  return hops;
}

/** The row's weight is its number of hops. */
function addWithHops(index: LineTable, listing: Listing, row: Row): void {
  for (const [url, answer] of hopsOf(index, row.url, row.weight)) listing.relate(row, url, answer);
  if (row.related && row.weight > MAX_RELATED) row.related.count = row.weight;
  listing.add(row);
}

function ending(end: Visit | undefined): [url: string, answer: string] {
  if (end === undefined) return ['', 'loop'];
  if (end.outcome !== 'redirect') return [end.finalUrl ?? end.url, answerOf(end)];
  return end.location === undefined ? ['', 'no location'] : [end.location, 'not requested'];
}
