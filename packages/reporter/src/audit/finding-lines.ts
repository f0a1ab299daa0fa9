import { type ColumnName, Flag } from '../page-index/columns.ts';
import { KeyTable } from '../page-index/keys.ts';
import { unlinkedAmong } from '../page-index/links.ts';
import type { PageIndex } from '../page-index/page-index.ts';
import { RedirectGraph } from '../page-index/redirect-graph.ts';
import { LINE_CHECKS } from './checks.ts';

/** What following a link to a line comes to, after any redirects. */
export const LinkResult = { fine: 0, broken: 1, unverified: 2 } as const;

/** Other sites often answer a crawler with these, for pages that people can read. */
const REFUSALS = [401, 403, 999];

function linesWhere(index: PageIndex, test: (line: number) => boolean): number[] {
  const lines: number[] = [];
  for (let line = 0; line < index.count; line++) if (test(line)) lines.push(line);
  return lines;
}

/** A test of whether a line is on a site that the crawl has no page of. */
function otherSiteTest(index: PageIndex, flags: ArrayLike<number>): (line: number) => boolean {
  let sites: ArrayLike<number> | undefined;
  let crawled: KeyTable | undefined;
  const isAside = (line: number): boolean => ((flags[line] as number) & (Flag.external | Flag.asset)) !== 0;
  return (line) => {
    if ((flags[line] as number) & Flag.external) return true;
    if (!isAside(line)) return false;
    sites ??= index.column('site');
    crawled ??= new KeyTable(Float64Array.from(sites, (site, other) => (isAside(other) ? 0 : site)));
    return crawled.positionOf(sites[line] as number) < 0;
  };
}

/** A `LinkResult` for each line. */
export function linkResults(index: PageIndex): Uint8Array {
  return index.memo('link results', () => {
    const flags = index.column('flags');
    const statuses = index.column('status');
    const redirects = RedirectGraph.of(index);
    const isOnOtherSite = otherSiteTest(index, flags);
    const results = new Uint8Array(index.count);
    for (let line = 0; line < index.count; line++) {
      const end = redirects.endOf(line);
      if (end === undefined || !((flags[end] as number) & Flag.error)) continue;
      const isRefused = REFUSALS.includes(statuses[end] as number) && isOnOtherSite(end);
      results[line] = isRefused ? LinkResult.unverified : LinkResult.broken;
    }
    return results;
  });
}

function linkedWith(index: PageIndex, result: number): number[] {
  const results = linkResults(index);
  const lines = linesWhere(index, (line) => results[line] === result);
  const unlinked = new Set(unlinkedAmong(index, lines));
  return lines.filter((line) => !unlinked.has(line));
}

/** The lines whose key in this column is also another line's. */
function linesSharing(index: PageIndex, column: ColumnName): number[] {
  const keys = index.column(column);
  const table = new KeyTable(keys);
  const isShared = new Uint8Array(index.count);
  for (let line = 0; line < index.count; line++) {
    const last = table.positionOf(keys[line] as number);
    if (last < 0 || last === line) continue;
    isShared[line] = 1;
    isShared[last] = 1;
  }
  return linesWhere(index, (line) => isShared[line] === 1);
}

function chainStarts(index: PageIndex): number[] {
  const redirects = RedirectGraph.of(index);
  return linesWhere(index, (line) => redirects.isRedirect(line) && !redirects.isTarget(line));
}

const FINDERS: Record<string, (index: PageIndex) => number[]> = {
  'broken-links': (index) => linkedWith(index, LinkResult.broken),
  unverified: (index) => linkedWith(index, LinkResult.unverified),
  'redirect-loops': (index) => RedirectGraph.of(index).loops.flat(),
  redirects: chainStarts,
  'duplicate-titles': (index) => linesSharing(index, 'title'),
  'duplicate-content': (index) => linesSharing(index, 'body'),
};

/** The numbers of the lines that have a finding, or nothing for a finding that does not exist. */
export function linesWithFinding(index: PageIndex, id: string): number[] | undefined {
  const bit = LINE_CHECKS.findIndex((check) => check.id === id);
  if (bit < 0) return Object.hasOwn(FINDERS, id) ? FINDERS[id]?.(index) : undefined;
  const findings = index.column('findings');
  return linesWhere(index, (line) => ((findings[line] as number) & (1 << bit)) !== 0);
}
