import { type FindingId, type Reference, reachesAnchor, type Visit, withoutFragment } from '@trawl/core';
import { repeat } from '@trawl/dataset/scratch/repeat';
import { Sorter } from '@trawl/dataset/scratch/sorter';
import type { Workspace } from '@trawl/dataset/scratch/workspace';
import { Flag } from '../line-table/columns.ts';
import type { LineTable } from '../line-table/line-table.ts';
import { RedirectGraph } from '../line-table/redirect-graph.ts';
import { REFERENCE_CHECKS } from './checks.ts';
import { ANSWER_HEADER, type DescribeTarget, describeAnswer, type Edge, listEdges } from './edges.ts';
import { leadsToError } from './finding-lines.ts';
import type { OpenListing } from './listing.ts';

/** Over all the pages whose anchors are kept at once. */
const MAX_CACHED_ANCHORS = 200_000;

/** A finding about the URLs that pages name, by the facts that `--audit` notes. */
export interface ReferenceFinder {
  id: FindingId;
  header: string[];
  faultsOf(page: Visit): Reference[];
  describe?: DescribeTarget;
}

/** Says whether a link's fragment leads nowhere. It keeps the anchors of the pages that were asked about last. */
class AnchorChecker {
  readonly #index: LineTable;
  /** By line; null for a line whose anchors are not known. */
  readonly #cache = new Map<number, Set<string> | null>();
  #cachedAnchors = 0;

  constructor(index: LineTable) {
    this.#index = index;
  }

  /** A browser keeps the fragment through redirects. A link to a page that was not read is never called broken here. */
  isBroken(url: string): boolean {
    const line = this.#index.lineOf(withoutFragment(url));
    const end = line < 0 ? undefined : RedirectGraph.of(this.#index).endOf(line);
    if (end === undefined) return false;
    const anchors = this.#anchorsOf(end);
    return anchors !== null && !reachesAnchor(url, anchors) && !this.#replacesFragment(line, end);
  }

  /** A `Location` with a fragment of its own takes the browser there, whatever the link's was. */
  #replacesFragment(first: number, end: number): boolean {
    for (let line = first; line !== end; ) {
      const { location = '', locationFragment } = this.#index.head(line);
      if (locationFragment !== undefined) return true;
      line = this.#index.lineOf(location);
    }
    return false;
  }

  #anchorsOf(line: number): Set<string> | null {
    const cached = this.#cache.get(line);
    if (cached !== undefined) return cached;
    const { audit, shell } = this.#index.head(line);
    const isKnown = audit !== undefined && !audit.anchorsCut && !shell;
    const anchors = isKnown ? new Set(audit.anchors) : null;
    this.#cachedAnchors += (anchors?.size ?? 0) + 1;
    for (const [oldest, itsAnchors] of this.#cache) {
      if (this.#cachedAnchors <= MAX_CACHED_ANCHORS) break;
      this.#cache.delete(oldest);
      this.#cachedAnchors -= (itsAnchors?.size ?? 0) + 1;
    }
    this.#cache.set(line, anchors);
    return anchors;
  }
}

export function referenceFinders(index: LineTable): ReferenceFinder[] {
  const anchors = new AnchorChecker(index);
  const isError = ({ url }: Reference): boolean => leadsToError(index, index.lineOf(url));
  const describe: DescribeTarget = (url) => describeAnswer(index, url);
  return [
    {
      id: 'broken-anchors',
      header: ['url', 'source', 'text'],
      faultsOf: ({ audit }) => audit?.fragmentLinks?.filter(({ url }) => anchors.isBroken(url)) ?? [],
    },
    {
      id: 'canonical-errors',
      header: ANSWER_HEADER.slice(0, -1),
      faultsOf: ({ canonical }) => (canonical ? [{ url: canonical, text: '' }].filter(isError) : []),
      describe,
    },
    {
      id: 'hreflang-errors',
      header: ANSWER_HEADER.with(-1, 'language'),
      faultsOf: ({ audit }) => audit?.hreflang?.filter(isError) ?? [],
      describe,
    },
    ...REFERENCE_CHECKS.map(({ id, header, references }) => ({
      id,
      header,
      faultsOf: ({ audit }: Visit) => (audit && references(audit)) ?? [],
    })),
  ];
}

/** Lists what is wrong with the URLs that audited pages name. Without `--audit` it reads no line. */
export async function findReferences(index: LineTable, open: OpenListing, workspace: Workspace): Promise<void> {
  const finders = referenceFinders(index).map((finder) => ({ ...finder, edges: new Sorter<Edge>(workspace) }));
  const flags = index.column('flags');
  await repeat(index.count, (line) => {
    if (!(flags.get(line) & Flag.audited)) return;
    const page = index.head(line);
    for (const { faultsOf, edges } of finders) {
      for (const { url, text } of faultsOf(page)) edges.add([url, page.url, text]);
    }
  });
  for (const { id, header, describe, edges } of finders)
    await listEdges(edges, open(id, header), header.length, describe);
}
