import type { Visit } from '@trawl/core';
import type { PagesFile } from '../pages/pages-file.ts';
import { Column } from './columns.ts';
import { type Findings, Listing, type Row, relate } from './findings.ts';
import { answerOf, Kind, type Lines } from './lines.ts';
import { Suspects, scanLinks } from './link-scan.ts';
import type { Redirects } from './redirects.ts';
import { repeat } from './repeat.ts';
import { Sorter } from './sorter.ts';
import type { Workspace } from './workspace.ts';

export interface BrokenLink {
  url: string;
  /** Of the answer at the end of any redirects. */
  status?: number;
  reason?: string;
  /** How many pages link to it, and one of them. */
  pages: number;
  source?: string;
}

/** The source is null where no page links to the URL, and the text is null for an asset. */
type Edge = [url: string, source: string | null, text: string | null];

const HEADER = ['url', 'status', 'reason', 'source', 'text'];
const MAX_REMEMBERED = 2048;

export async function findBrokenLinks(
  pages: PagesFile,
  lines: Lines,
  redirects: Redirects,
  workspace: Workspace,
): Promise<{ findings: Findings[]; count: number; first: BrokenLink[] }> {
  const endOf = (url: string): number => {
    const line = lines.find(url)?.line ?? 0;
    return redirects.endOf(line) ?? line;
  };
  const broken = new Listing('broken-links', HEADER, workspace);
  const unverified = new Listing('unverified', HEADER, workspace);
  let count = 0;
  let group: { row: Row; end: Visit; listing: Listing; source?: string } | undefined;
  const endGroup = (): void => {
    if (!group) return;
    const weight = group.row.related?.count ?? 0;
    if (weight > 0 && group.listing === broken) count++;
    group.listing.offer({ ...group.row, weight, cells: [...group.row.cells, weight] });
  };

  const edges = await collectEdges(pages, lines, redirects, workspace);
  await edges.drain(([url, source, text]) => {
    if (group?.row.url !== url) {
      endGroup();
      const line = endOf(url);
      const end = lines.at(line);
      const row = { url, weight: 0, cells: [end.url === url ? answerOf(end) : `${answerOf(end)} after redirect`] };
      group = { row, end, listing: lines.kinds.get(line) === Kind.broken ? broken : unverified };
    }
    // A page that both links to a file and embeds it gets one row.
    if (source === null || source === group.source) return;
    group.source = source;
    group.listing.record([url, group.end.status, group.end.reason, source, text]);
    relate(group.row, source, text === null ? 'as an asset' : text && `“${text}”`);
  });
  endGroup();

  const worst = broken.finish();
  const linked = worst.rows.filter(({ weight }) => weight > 0);
  const first = linked.slice(0, 5).map(({ url, weight, related }) => {
    const { status, reason } = lines.at(endOf(url));
    return { url, status, reason, pages: weight, source: related?.first[0]?.url };
  });
  return { findings: [worst, unverified.finish()], count, first };
}

async function collectEdges(
  pages: PagesFile,
  lines: Lines,
  redirects: Redirects,
  workspace: Workspace,
): Promise<Sorter<Edge>> {
  const edges = new Sorter<Edge>(workspace);
  const isBad = (line: number): boolean => lines.kinds.get(redirects.endOf(line) ?? line) >= Kind.broken;
  let badCount = 0;
  for (let line = 0; line < lines.count; line++) if (isBad(line)) badCount++;
  if (badCount === 0) return edges;

  const suspects = new Suspects(badCount);
  await repeat(lines.count, (line) => {
    if (isBad(line)) suspects.add(lines.at(line).url);
  });
  const isLinked = new Column(Uint8Array);
  // Spares a dead footer link from being looked up on disk for every page.
  const verdicts = new Map<string, boolean>();
  await scanLinks(pages, suspects, (source, url, text) => {
    if (!verdicts.has(url)) {
      const found = lines.find(url);
      if (found) isLinked.set(found.line, 1);
      if (verdicts.size === MAX_REMEMBERED) verdicts.clear();
      verdicts.set(url, found !== undefined && isBad(found.line));
    }
    if (verdicts.get(url)) edges.add([url, source, text]);
  });
  await repeat(lines.count, (line) => {
    if (!isBad(line) || isLinked.get(line)) return;
    const { url, from } = lines.at(line);
    if (from === null || !redirects.isTarget(line)) edges.add([url, null, null]);
  });
  return edges;
}
