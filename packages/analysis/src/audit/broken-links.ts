import type { PagedArray } from '@trawl/dataset/scratch/paged-array';
import { forEachOf } from '@trawl/dataset/scratch/repeat';
import { Sorter } from '@trawl/dataset/scratch/sorter';
import type { Workspace } from '@trawl/dataset/scratch/workspace';
import type { LineTable } from '../line-table/line-table.ts';
import { forEachLinkTo } from '../line-table/links.ts';
import { ANSWER_HEADER, describeAnswer, type Edge, endOf, listEdges } from './edges.ts';
import { LinkResult, splitByLinked } from './finding-lines.ts';
import type { Listing, OpenListing, Row } from './listing.ts';

/** Lists the broken and the unverified links, and the errors that no page links to. */
export async function findBrokenLinks(index: LineTable, open: OpenListing, workspace: Workspace): Promise<void> {
  const describe = (url: string) => describeAnswer(index, url);
  const broken = await splitByLinked(index, LinkResult.broken);
  const brokenEdges = await edgesTo(index, broken, workspace);
  await listEdges(brokenEdges, open('broken-links', ANSWER_HEADER), ANSWER_HEADER.length, describe);
  await listUnlinked(index, broken.unlinked, open('unlinked-errors', ['url', 'status', 'reason', 'from']), workspace);

  const unverified = await splitByLinked(index, LinkResult.unverified);
  const unverifiedEdges = await edgesTo(index, unverified, workspace);
  await forEachOf(unverified.unlinked, (line) => unverifiedEdges.add([index.head(line).url, null, null]));
  await listEdges(unverifiedEdges, open('unverified', ANSWER_HEADER), ANSWER_HEADER.length, describe);
}

/** Every link to one of the `linked` lines. Only the pages that have such a link are read. */
async function edgesTo(
  index: LineTable,
  { linked, sources }: Record<'linked' | 'sources', PagedArray>,
  workspace: Workspace,
): Promise<Sorter<Edge>> {
  const edges = new Sorter<Edge>(workspace);
  const isTarget = index.emptyColumn();
  for (const line of linked) isTarget.set(line, 1);
  const isWanted = (key: number): boolean => isTarget.get(index.lineOfKey(key)) === 1;
  await forEachOf(sources, (line) => {
    forEachLinkTo(index, line, isWanted, (url, { url: source, via, text = '' }) => {
      if (via !== 'redirect') edges.add([url, source, via === 'asset' ? null : text]);
    });
  });
  return edges;
}

async function listUnlinked(
  index: LineTable,
  lines: PagedArray,
  listing: Listing,
  workspace: Workspace,
): Promise<void> {
  const found = new Sorter<[url: string, from: string | null]>(workspace);
  await forEachOf(lines, (line) => {
    const { url, from } = index.head(line);
    found.add([url, from]);
  });
  await found.drain(([url, from]) => {
    const end = endOf(index, url);
    listing.record([url, end?.status, end?.reason, from]);
    listing.add(unlinkedRow(index, url, from));
  });
}

function unlinkedRow(index: LineTable, url: string, from: string | null): Row {
  return { url, weight: 0, cells: [...describeAnswer(index, url).cells, from ?? 'the start URLs'] };
}
