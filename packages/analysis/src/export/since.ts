// `--since`: the rows that turn a copy of an earlier round into a later one.
import { UsageError, type Visit } from '@trawl/core';
import { joinByUrl, lastGoodOf, mapInBatches, type PageRecord, type Snapshot, textHashOf } from '@trawl/dataset';
import { chunksOfLine } from './chunks.ts';
import { documentFieldsOf, documentOf, isDocument, noDocuments, type Texts } from './documents.ts';
import { type ExportTarget, refuseOwnFile, send } from './target.ts';

/** One URL: its record in the later round, and each that a copy of the earlier round may have. */
export interface Versions {
  url: string;
  record: PageRecord | undefined;
  copies: (PageRecord | undefined)[];
}

/** Gives the rows for one URL, each with its newline. */
type SinceFormat = (versions: Versions, texts: Texts) => Promise<string>;

const deletionOf = (url: string, id?: string): string => `${JSON.stringify({ op: 'delete', id, url })}\n`;
const upsertOf = (json: string): string => `{"op":"upsert",${json.slice(1)}\n`;

async function lineRows({ url, record, copies }: Versions): Promise<string> {
  if (copies.every((copy) => copy?.line === record?.line)) return '';
  return record?.line === undefined ? deletionOf(url) : upsertOf(record.line);
}

function documentIn(record: PageRecord | undefined): Visit | undefined {
  const line = record && lastGoodOf(record);
  return line && isDocument(line) ? line : undefined;
}

/** A document's fields include the hash of its text, so only a text that is written is read. */
async function documentRows({ url, record, copies }: Versions, { readText }: Texts): Promise<string> {
  const keyOf = (line: Visit | undefined): string | undefined => line && JSON.stringify(documentFieldsOf(line));
  const line = documentIn(record);
  if (copies.every((copy) => keyOf(documentIn(copy)) === keyOf(line))) return '';
  return line === undefined ? deletionOf(url) : upsertOf(await documentOf(line, readText));
}

async function chunkRows({ url, record, copies }: Versions, texts: Texts): Promise<string> {
  const keyOf = (line: Visit | undefined): string | undefined =>
    line && JSON.stringify([textHashOf(line), line.title, line.anchors, line.staleSince, line.canonical, line.noindex]);
  const line = documentIn(record);
  const others = copies.map(documentIn).filter((copy) => keyOf(copy) !== keyOf(line));
  if (others.length === 0) return '';
  const rowsById = async (one: Visit | undefined): Promise<Map<string, string>> =>
    new Map((await chunksOfLine(one, texts)).map((chunk) => [chunk.id, JSON.stringify(chunk)]));
  const rows = await rowsById(line);
  const copied = await Promise.all(others.map(rowsById));
  const gone = new Set(copied.flatMap((copy) => [...copy.keys()].filter((id) => !rows.has(id))));
  return [
    ...[...gone].map((id) => deletionOf(url, id)),
    ...[...rows].filter(([id, row]) => copied.some((copy) => copy.get(id) !== row)).map(([, row]) => upsertOf(row)),
  ].join('');
}

const FORMATS: Record<string, SinceFormat> = { jsonl: lineRows, documents: documentRows, chunks: chunkRows };

/** `replaced` has the records of a round that `retry`, `resume` or `accept` changed, perhaps after the copy was made. */
function* versionsOf(
  earlier: Iterable<PageRecord>,
  replaced: Iterable<PageRecord>,
  later: Iterable<PageRecord>,
): Generator<Versions> {
  function* groups(): Generator<{ url: string; records: PageRecord[] }> {
    let group: { url: string; records: PageRecord[] } | undefined;
    for (const record of replaced) {
      if (group !== undefined && group.url !== record.url) yield group;
      if (group?.url !== record.url) group = { url: record.url, records: [] };
      group.records.push(record);
    }
    if (group !== undefined) yield group;
  }
  function* copies(): Generator<Omit<Versions, 'record'>> {
    for (const [url, record, group] of joinByUrl(earlier, groups()))
      yield { url, copies: [record, ...(group?.records ?? [])] };
  }
  for (const [url, copied, record] of joinByUrl(copies(), later))
    yield { url, record, copies: copied?.copies ?? [undefined] };
}

export async function exportSince(
  { snapshot, since, number }: { snapshot: Snapshot; since: number; number: number },
  format: string,
  target: ExportTarget,
  { ownFolder, ...texts }: Texts & { ownFolder: string },
): Promise<string[]> {
  const rowsOf = Object.hasOwn(FORMATS, format) ? FORMATS[format] : undefined;
  if (rowsOf === undefined) {
    throw new UsageError(`--since works with --format ${Object.keys(FORMATS).join(', ')}. Choose one of those.`, {
      field: 'format',
    });
  }
  if ('file' in target) await refuseOwnFile(ownFolder, target.file);
  if (format !== 'jsonl' && !(await hasDocuments(snapshot, number))) throw noDocuments();
  const write = (earlier: Iterable<PageRecord>): Promise<void> =>
    snapshot.withRecords(number, (later) => {
      const versions = versionsOf(earlier, since === 0 ? [] : snapshot.replacedIn(since), later);
      return send(
        mapInBatches(versions, (one) => rowsOf(one, texts)),
        target,
      );
    });
  await (since === 0 ? write([]) : snapshot.withRecords(since, write));
  return 'file' in target ? [target.file] : [];
}

/** A crawl without Markdown would look like one that never changes. A round in which every document went is no fault. */
async function hasDocuments(snapshot: Snapshot, number: number): Promise<boolean> {
  for (const round of new Set([number, snapshot.rounds[0]?.number ?? number])) {
    const hasAny = await snapshot.withRecords(round, async (records) => {
      for (const record of records) if (lastGoodOf(record)?.markdown !== undefined) return true;
      return false;
    });
    if (hasAny) return true;
  }
  return false;
}
