// The index's findings come from the code that writes the report, so that the two cannot disagree.
import { mkdtemp, rm } from 'node:fs/promises';
import { FINDING_IDS, type FindingId } from '@trawl/core';
import { Workspace } from '@trawl/dataset/scratch/workspace';
import { findAll } from '../audit/find-all.ts';
import { linesWithFinding } from '../audit/finding-lines.ts';
import type { Listing, Row } from '../audit/listing.ts';
import { Flag } from '../line-table/columns.ts';
import { LineTable } from '../line-table/line-table.ts';
import type { Database } from './database.ts';
import { loadedOf } from './load-lines.ts';

const TABLES = ['finding_rows', 'finding_related', 'finding_lines'];

export interface Counted {
  /** How much of pages.jsonl the findings are about. */
  bytes: number | undefined;
  totals: Partial<Record<FindingId, number>>;
  isAudited: boolean;
}

export const countedOf = (database: Database): Counted | undefined => database.mark<Counted>('findings');

export function hasFindings(database: Database): boolean {
  return countedOf(database)?.bytes === loadedOf(database)?.bytes;
}

/** The findings gather in temporary tables, which lock nobody out, and then replace the earlier ones at once. */
export async function loadFindings(database: Database, folder: string): Promise<void> {
  if (hasFindings(database)) return;
  const loaded = loadedOf(database);
  const scratch = await mkdtemp(`${database.path}.`);
  const workspace = new Workspace(scratch);
  try {
    for (const table of TABLES) database.exec(`CREATE TEMP TABLE new_${table} AS SELECT * FROM ${table} LIMIT 0`);
    // One transaction for all the inserts. It writes only temporary tables, so it may span an `await`.
    database.exec('BEGIN');
    const counted = await LineTable.read(folder, (lines) => gather(database, lines, workspace)).finally(() =>
      database.exec('COMMIT'),
    );
    database.write(() => {
      if (loadedOf(database)?.build !== loaded?.build) return;
      for (const table of TABLES) {
        database.exec(`DELETE FROM ${table}; INSERT OR IGNORE INTO ${table} SELECT * FROM new_${table}`);
      }
      database.setMark('findings', { ...counted, bytes: loaded?.bytes });
    });
  } finally {
    for (const table of TABLES) database.exec(`DROP TABLE IF EXISTS new_${table}`);
    workspace.close();
    await rm(scratch, { recursive: true, force: true });
  }
}

async function gather(database: Database, lines: LineTable, workspace: Workspace): Promise<Omit<Counted, 'bytes'>> {
  const addLine = (kind: FindingId, line: number): number =>
    database.run('INSERT INTO new_finding_lines VALUES (?, ?)', kind, line);
  /** Findings that are about the pages that name a URL, such as a broken anchor. */
  const byRelated = new Set<FindingId>();
  for (const kind of FINDING_IDS) {
    const found = await linesWithFinding(lines, kind);
    if (found === undefined) byRelated.add(kind);
    for (const line of found ?? []) addLine(kind, line);
  }

  // A row's related pages come before the row itself, so they take the id that it is about to get.
  let id = 0;
  const totals: Counted['totals'] = {};
  const open = (kind: FindingId): Listing => ({
    record() {},
    relate(row, url, note = '') {
      row.related ??= { count: 0, kept: [] };
      database.run('INSERT INTO new_finding_related VALUES (?, ?, ?, ?)', id, row.related.count++, url, note);
      if (byRelated.has(kind)) addLine(kind, lines.lineOf(url));
    },
    add(row) {
      addRow(database, id++, kind, row);
      totals[kind] = (totals[kind] ?? 0) + 1;
    },
  });
  await findAll(lines, open, workspace);
  return { totals, isAudited: lines.column('flags').some((flags) => (flags & Flag.audited) !== 0) };
}

function addRow(database: Database, id: number, kind: FindingId, { url, weight, cells, related }: Row): void {
  const inlinks = database.value<number>(
    `SELECT count(DISTINCT line) FROM edges WHERE targetId = (SELECT id FROM urls WHERE url = ?) AND via != 'redirect'`,
    url,
  );
  database.run(
    'INSERT INTO new_finding_rows VALUES (?, ?, ?, ?, ?, ?, ?)',
    ...[
      id,
      kind,
      url,
      weight,
      (kind === 'broken-anchors' ? related?.count : inlinks) ?? 0,
      JSON.stringify(cells),
      related?.count ?? null,
    ],
  );
}
