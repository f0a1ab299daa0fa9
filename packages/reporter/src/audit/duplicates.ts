import type { Column } from './columns.ts';
import { type Findings, Listing, type Row, relate } from './findings.ts';
import type { Lines } from './lines.ts';
import { repeat } from './repeat.ts';
import { Sorter } from './sorter.ts';
import type { Workspace } from './workspace.ts';

/** Groups the pages that share a title or a body. Only lines whose hash is repeated are read again. */
export async function findDuplicates(
  id: 'duplicate-titles' | 'duplicate-content',
  hashes: Column,
  lines: Lines,
  workspace: Workspace,
): Promise<Findings> {
  const key = id === 'duplicate-titles' ? 'title' : 'hash';
  const repeated = repeatedHashes(hashes, lines.count);
  const candidates = new Sorter<[shared: string, url: string, title: string]>(workspace);
  await repeat(repeated.length === 0 ? 0 : lines.count, (line) => {
    if (!holds(repeated, hashes.get(line))) return;
    const visit = lines.at(line);
    candidates.add([visit[key] ?? '', visit.url, key === 'title' ? '' : (visit.title ?? '')]);
  });

  const listing = new Listing(id, [key, 'url'], workspace);
  let group: { shared: string; row: Row } | undefined;
  const endGroup = (): void => {
    const count = group?.row.related?.count;
    if (group && count) listing.offer({ ...group.row, weight: count, cells: [...group.row.cells, count + 1] });
  };
  await candidates.drain(([shared, url, title]) => {
    if (group?.shared !== shared) {
      endGroup();
      group = { shared, row: { url, weight: 0, cells: [key === 'title' ? shared : title] } };
      return;
    }
    if (!group.row.related) listing.record([shared, group.row.url]);
    listing.record([shared, url]);
    relate(group.row, url);
  });
  endGroup();
  return listing.finish();
}

/** In ascending order. */
function repeatedHashes(hashes: Column, count: number): Int32Array {
  const sorted = new Int32Array(count);
  for (let line = 0; line < count; line++) sorted[line] = hashes.get(line);
  sorted.sort();
  let kept = 0;
  for (let at = 1; at < count; at++) {
    const hash = sorted[at] ?? 0;
    if (hash !== 0 && hash === sorted[at - 1] && hash !== sorted[at + 1]) sorted[kept++] = hash;
  }
  return sorted.subarray(0, kept);
}

function holds(sorted: Int32Array, hash: number): boolean {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) < hash) low = middle + 1;
    else high = middle;
  }
  return sorted[low] === hash;
}
