import { authorityOf, isHtmlPage, isInconclusive, isUnverifiable, type Visit, withoutWww } from '@trawl/core';
import type { Head } from '@trawl/dataset/pages-file';
import { keyOf } from '@trawl/dataset/scratch/keys';
import type { PagedArray } from '@trawl/dataset/scratch/paged-array';
import { lineFindingsOf, SHARED_VALUES } from '../audit/checks.ts';

export const OUTCOMES = ['ok', 'redirect', 'http-error', 'failed', 'throttled', 'skipped'] as const;

/** The bits of the `flags` column. An `error` makes a link broken, or unverified if it is also `unverifiable`. */
export const Flag = {
  external: 1,
  asset: 2,
  error: 4,
  unverifiable: 8,
  audited: 16,
  embeds: 32,
  linksCut: 64,
} as const;

function isError({ outcome, reason }: Visit): boolean {
  return (outcome === 'http-error' || outcome === 'failed') && !isInconclusive(reason);
}

/** A number for each line. Keys are 0 where there is nothing to compare, and other missing values are -1. */
export const COLUMN_NAMES = [
  'offset',
  'length',
  'linksAt',
  'url',
  'site',
  'location',
  'title',
  'body',
  'h1',
  'description',
  'text',
  'canonical',
  'outcome',
  'flags',
  'findings',
  'status',
  'ms',
  'bytes',
  'fetchedAt',
] as const;

export type ColumnName = (typeof COLUMN_NAMES)[number];
export type Columns = Record<ColumnName, PagedArray>;

const keyOrNone = (text: string | false | undefined): number => (text ? keyOf(text) : 0);

export function addRow(columns: Columns, { visit, linksAt }: Head, offset: number, length: number): void {
  columns.offset.push(offset);
  columns.length.push(length);
  columns.linksAt.push(linksAt);
  const isPage = isHtmlPage(visit);
  columns.url.push(keyOf(visit.url));
  columns.site.push(keyOf(withoutWww(authorityOf(visit.url))));
  columns.location.push(keyOrNone(visit.location));
  for (const { column, of } of SHARED_VALUES) columns[column].push(keyOrNone(isPage && of(visit)));
  columns.canonical.push(keyOrNone(visit.audit && visit.canonical));
  columns.outcome.push(OUTCOMES.indexOf(visit.outcome));
  columns.flags.push(
    (visit.external ? Flag.external : 0) |
      (visit.asset ? Flag.asset : 0) |
      (isError(visit) ? Flag.error : 0) |
      (isUnverifiable(visit) ? Flag.unverifiable : 0) |
      (visit.audit ? Flag.audited : 0) |
      (visit.assets ? Flag.embeds : 0) |
      (visit.linksCut ? Flag.linksCut : 0),
  );
  columns.findings.push(lineFindingsOf(visit));
  columns.status.push(visit.status ?? -1);
  columns.ms.push(visit.ms ?? -1);
  columns.bytes.push(visit.bytes ?? -1);
  columns.fetchedAt.push(visit.fetchedAt === undefined ? -1 : Date.parse(visit.fetchedAt));
}
