import type { FindingId, SharedValue } from '@trawl/core';
import { KeyTable } from '@trawl/dataset/scratch/key-table';
import { PagedArray } from '@trawl/dataset/scratch/paged-array';
import { Flag } from '../line-table/columns.ts';
import type { LineTable } from '../line-table/line-table.ts';
import { scanLinksTo } from '../line-table/links.ts';
import { RedirectGraph } from '../line-table/redirect-graph.ts';
import { FINDING_BITS, SHARED_VALUES } from './checks.ts';

/** What following a link to a line comes to, after any redirects. */
export const LinkResult = { fine: 0, broken: 1, unverified: 2 } as const;

/** Other sites often answer a crawler with these, for pages that people can read. */
const REFUSALS = [401, 403, 999];

export function linesWhere(index: LineTable, test: (line: number) => boolean): PagedArray {
  const lines = new PagedArray(index.cache);
  for (let line = 0; line < index.count; line++) if (test(line)) lines.push(line);
  return lines;
}

/** A test of whether a line is on a site that the crawl has no page of. */
function otherSiteTest(index: LineTable, flags: PagedArray): (line: number) => boolean {
  const sites = index.column('site');
  let crawled: KeyTable | undefined;
  const isAside = (line: number): boolean => (flags.get(line) & (Flag.external | Flag.asset)) !== 0;
  return (line) => {
    if (flags.get(line) & Flag.external) return true;
    if (!isAside(line)) return false;
    if (crawled === undefined) {
      crawled = new KeyTable(index.cache);
      for (let other = 0; other < index.count; other++) if (!isAside(other)) crawled.set(sites.get(other), other);
    }
    return crawled.get(sites.get(line)) < 0;
  };
}

/** A `LinkResult` for each line. */
export function linkResults(index: LineTable): PagedArray {
  return index.memo('link results', () => {
    const flags = index.column('flags');
    const statuses = index.column('status');
    const redirects = RedirectGraph.of(index);
    const isOnOtherSite = otherSiteTest(index, flags);
    const results = index.emptyColumn();
    for (let line = 0; line < index.count; line++) {
      const end = redirects.endOf(line);
      if (end === undefined || !(flags.get(end) & Flag.error)) continue;
      const isRefused = REFUSALS.includes(statuses.get(end)) && isOnOtherSite(end);
      results.set(line, isRefused || flags.get(end) & Flag.unverifiable ? LinkResult.unverified : LinkResult.broken);
    }
    return results;
  });
}

/** Whether a URL ends in a broken answer or a redirect loop. One that was never requested does not. */
export function leadsToError(index: LineTable, line: number): boolean {
  return (
    line >= 0 &&
    (linkResults(index).get(line) === LinkResult.broken || RedirectGraph.of(index).endOf(line) === undefined)
  );
}

/** Which lines with a link result are linked to, and for each line a bit for each `LinkResult` that it links to. */
function linksToErrors(index: LineTable): Promise<{ isLinked: PagedArray; linksTo: PagedArray }> {
  return index.memo('links to errors', async () => {
    const results = linkResults(index);
    const targets = linesWhere(index, (line) => results.get(line) !== LinkResult.fine);
    const isLinked = index.emptyColumn();
    const linksTo = index.emptyColumn();
    await scanLinksTo(index, targets, (source, target) => {
      isLinked.set(target, 1);
      linksTo.set(source, linksTo.get(source) | results.get(target));
    });
    return { isLinked, linksTo };
  });
}

/**
 * The lines with a link result, by whether a page links to them, and the `sources` that do. The later hops of a chain
 * are not among the unlinked, since the chain's first URL stands for them.
 */
export async function splitByLinked(
  index: LineTable,
  result: number,
): Promise<Record<'linked' | 'unlinked' | 'sources', PagedArray>> {
  const results = linkResults(index);
  const redirects = RedirectGraph.of(index);
  const { isLinked, linksTo } = await linksToErrors(index);
  const lines = linesWhere(index, (line) => results.get(line) === result);
  return {
    linked: lines.filter((line) => isLinked.get(line) === 1),
    unlinked: lines.filter(
      (line) => !isLinked.get(line) && (!redirects.isTarget(line) || index.head(line).from === null),
    ),
    sources: linesWhere(index, (line) => (linksTo.get(line) & result) !== 0),
  };
}

/** The pages that share a value with another. */
export function linesSharing(index: LineTable, { column }: SharedValue): PagedArray {
  const keys = index.column(column);
  const bodies = index.column('body');
  const repeats = new PagedArray(index.cache);
  KeyTable.of(keys, (line, earlier, key) => {
    // Pages with the same text are listed only if their bodies differ, or they would be listed twice.
    if (column !== 'text' || bodies.get(line) !== bodies.get(earlier)) repeats.push(key);
  }).release();
  const sharedKeys = KeyTable.of(repeats);
  const lines = linesWhere(index, (line) => repeats.length > 0 && sharedKeys.get(keys.get(line)) >= 0);
  sharedKeys.release();
  repeats.release();
  return lines;
}

/** The lines that have any finding of `FINDING_BITS`, and each line's bits. */
function flaggedLines(index: LineTable): { lines: PagedArray; bits: PagedArray } {
  return index.memo('flagged lines', () => {
    const bits = index.column('findings');
    return { lines: linesWhere(index, (line) => bits.get(line) !== 0), bits };
  });
}

function linesInLoops(index: LineTable): PagedArray {
  const redirects = RedirectGraph.of(index);
  const lines = new PagedArray(index.cache);
  for (const first of redirects.loops) for (const line of redirects.loopOf(first)) lines.push(line);
  return lines;
}

export function chainStarts(index: LineTable): PagedArray {
  const redirects = RedirectGraph.of(index);
  return linesWhere(index, (line) => redirects.isRedirect(line) && !redirects.isTarget(line));
}

/**
 * The numbers of the lines that have a finding. For links these are the targets, and for
 * other references the pages that hold them. It gives nothing for anchors and hreflang, which need the lines read.
 */
export async function linesWithFinding(index: LineTable, id: FindingId): Promise<PagedArray | undefined> {
  if (FINDING_BITS.includes(id)) {
    const { lines, bits } = flaggedLines(index);
    const bit = 1 << FINDING_BITS.indexOf(id);
    return lines.filter((line) => (bits.get(line) & bit) !== 0);
  }
  const shared = SHARED_VALUES.find((value) => value.id === id);
  if (shared !== undefined) return linesSharing(index, shared);
  switch (id) {
    case 'broken-links':
      return (await splitByLinked(index, LinkResult.broken)).linked;
    case 'unlinked-errors':
      return (await splitByLinked(index, LinkResult.broken)).unlinked;
    case 'unverified': {
      const { linked, unlinked } = await splitByLinked(index, LinkResult.unverified);
      for (const line of unlinked) linked.push(line);
      return linked;
    }
    case 'redirect-loops':
      return linesInLoops(index);
    case 'redirects':
      return chainStarts(index);
    case 'canonical-errors': {
      const canonicals = index.column('canonical');
      return linesWhere(index, (line) => leadsToError(index, index.lineOfKey(canonicals.get(line))));
    }
    default:
      return undefined;
  }
}
