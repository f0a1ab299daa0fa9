import { type Cell, csvRow } from '../pages/csv.ts';
import type { Draft, Workspace } from './workspace.ts';

/** Worst first. */
export const SECTION_IDS = [
  'broken-links',
  'redirect-loops',
  'redirects',
  'unverified',
  'handler-errors',
  'missing-titles',
  'duplicate-titles',
  'duplicate-content',
  'orphans',
  'slowest',
  'largest',
  'noindex',
  'canonicals',
  'unchecked',
  'skipped',
] as const;
export type SectionId = (typeof SECTION_IDS)[number];

export const MAX_ROWS = 200;
export const MAX_RELATED = 10;

export interface Row {
  url: string;
  /** Heavier rows come first. */
  weight: number;
  cells: (string | number)[];
  /** The first few of `count` pages that belong to this finding. */
  related?: { count: number; first: { url: string; text?: string }[] };
}

export interface Findings {
  id: SectionId;
  total: number;
  rows: Row[];
  /** The file that holds the whole list. */
  csv?: string;
}

/** Keeps the heaviest rows of all that it is offered, with ties broken by URL. */
export class Worst {
  total = 0;
  #rows: Row[] = [];
  #lightest: Row | undefined;
  readonly #limit: number;

  constructor(limit = MAX_ROWS) {
    this.#limit = limit;
  }

  /** Whether such a row would be kept, which saves building most of them. */
  wants(weight: number, url: string): boolean {
    const lightest = this.#lightest;
    return !lightest || weight > lightest.weight || (weight === lightest.weight && url < lightest.url);
  }

  offer(row: Row): void {
    this.total++;
    if (this.wants(row.weight, row.url) && this.#rows.push(row) >= 2 * this.#limit) {
      this.#lightest = this.rows().at(-1);
    }
  }

  rows(): Row[] {
    this.#rows = this.#rows.sort((a, b) => b.weight - a.weight || (a.url < b.url ? -1 : 1)).slice(0, this.#limit);
    return this.#rows;
  }
}

/** One section of the report: its worst rows, and a CSV of all of them that is kept if the rows leave any out. */
export class Listing {
  readonly #id: SectionId;
  readonly #name: string;
  readonly #csv: Draft;
  readonly #worst = new Worst();

  constructor(id: SectionId, header: string[], workspace: Workspace) {
    this.#id = id;
    this.#name = id === 'broken-links' ? 'broken-links.csv' : `report-${id}.csv`;
    this.#csv = workspace.draft(this.#name);
    this.record(header);
  }

  record(cells: Cell[]): void {
    this.#csv.write(csvRow(cells));
  }

  offer(row: Row): void {
    this.#worst.offer(row);
  }

  finish(): Findings {
    const rows = this.#worst.rows();
    const { total } = this.#worst;
    const isCut = total > rows.length || rows.some(({ related }) => (related?.count ?? 0) > MAX_RELATED);
    if (!isCut && this.#id !== 'broken-links') {
      this.#csv.withdraw();
      return { id: this.#id, total, rows };
    }
    this.#csv.publish();
    return { id: this.#id, total, rows, csv: this.#name };
  }
}

export function relate(row: Row, url: string, text?: string): void {
  row.related ??= { count: 0, first: [] };
  if (row.related.count++ < MAX_RELATED) row.related.first.push({ url, text });
}
