import { randomUUID } from 'node:crypto';
import { type BlobStore, type FindingId, NewerFormatError, type Part, type Report, UsageError } from '@trawl/core';
import { MANIFEST } from './layout.ts';

export const MANIFEST_VERSION = 2;

/** One after the other, a table's parts are a JSONL file. */
export type Table = Part[];

/** What has been collected from one stored crawl's logs. */
export interface Collected {
  /** The stored crawl's id. Each round is a stored crawl of its own. */
  crawl: string;
  parts: Table;
  /** The collector's cursor at the end of the answers, gzipped and in base64. Missing until lines have been stored. */
  cursor?: string;
}

/** A table without lines is left out. */
export interface RoundTables {
  /** One line: the `RoundSummary`. */
  summary?: Table;
  /** changes.csv. */
  changes?: Table;
  /** The round's findings that the next round must still count as new, each `[kind, url]`. */
  pending?: Table;
  /** What `retry`, `resume` or `accept` replaced after the round had ended, as `PageRecord`s. */
  replaced?: Table;
  /** The hashes of the texts that this round needs, and that the view may lack. */
  texts?: Table;
  /** Only in the current round: the last good lines of the pages that it could not read. */
  stale?: Table;
  /** Only in the current round, if a site is held: what was answered, where `parts` has the site's last good lines. */
  answers?: Table;
  /** Only in the current round: one line with the settings that `accept` needs. */
  settings?: Table;
  /** Only in an earlier round: what turns the next kept round into this one. */
  patch?: Table;
}

export interface RoundSummary {
  /** Missing for results that were taken over without their report.json. */
  report?: Report;
  /** By kind of finding, how many there were, and how many of them were new. */
  findings?: Partial<Record<FindingId, number>>;
  newFindings?: Partial<Record<FindingId | 'errors', number>>;
}

/** A round that has ended. */
export interface Round {
  number: number;
  /** New each time that the round is committed, which is again after `retry`, `resume` or `accept`. */
  revision: string;
  /** `trawl accept` took it, so none of its sites is held and none of its findings is new. */
  isAccepted?: true;
  /** It is past `--keep-rounds`, and stays only so that the current round can be compared again after `retry`. */
  isHidden?: true;
  /** Only in a first round, which `retry` and `resume` change in place: how many lines it had when it first ended. */
  firstLines?: number;
  tables: RoundTables;
}

/**
 * All that a crawl's dataset holds. It is written after all that it names, and writing it is the only change of state.
 * `crawl`, `parts` and `reports` are the current round's, or those of the first round while it runs.
 */
export interface Manifest extends Collected {
  version: number;
  /** Random, and the same through all rounds. */
  id: string;
  reports: string[];
  /** The oldest first. The last is the current round. */
  rounds: Round[];
  /** The last round that had no held site and no new finding under a gate, or that `trawl accept` took. */
  accepted?: number;
  /** The kinds of finding for which the crawl has ever run with a `new-…` rule. */
  gates: string[];
  /** The lines of `--baseline`, which the first round is compared with. */
  baseline?: Table;
  /** A later round that is being fetched, or the current one while `retry` or `resume` goes on with it. */
  open?: Collected;
  /** The view does not show the current round yet. The table lists the page files to write or delete. */
  unpublished?: Table;
}

export function emptyManifest(crawl: string): Manifest {
  return { version: MANIFEST_VERSION, id: randomUUID(), crawl, parts: [], reports: [], rounds: [], gates: [] };
}

export const textOf = (manifest: Manifest): string => `${JSON.stringify(manifest)}\n`;

export const bytesIn = (table: Table): number => table.reduce((sum, part) => sum + part.bytes, 0);

export const countLines = (table: Table): number => table.reduce((sum, part) => sum + part.lines, 0);

/** Whether the dataset holds lines of this stored crawl, or expects them. */
export function knowsCrawl(manifest: Manifest | undefined, crawlId: string): boolean {
  return manifest?.crawl === crawlId || manifest?.open?.crawl === crawlId;
}

/** Whether the current round is the first, which is written in place and may still be growing. */
export function isFirstRound({ rounds, open }: Manifest): boolean {
  return open === undefined && (rounds.at(-1)?.number ?? 1) === 1;
}

/** The files of every table that the manifest names. */
export function filesIn({ parts, baseline, open, unpublished, rounds }: Manifest): Set<string> {
  const tables = [parts, baseline, open?.parts, unpublished, ...rounds.flatMap(({ tables }) => Object.values(tables))];
  return new Set(tables.flatMap((table: Table | undefined) => table?.map(({ file }) => file) ?? []));
}

/** Gives a manifest of an earlier version as it is stored. */
export async function readManifest(blobs: BlobStore): Promise<Manifest | undefined> {
  const stored = await blobs.read(MANIFEST);
  if (stored === undefined) return undefined;
  const manifest = parse(stored);
  if (typeof manifest?.crawl !== 'string' || !Array.isArray(manifest.parts) || !Array.isArray(manifest.reports)) {
    throw new UsageError(
      `${blobs.location}/${MANIFEST} is damaged, or is not trawl's. Restore it, or choose another --name, --dir or --output.`,
    );
  }
  if (Number(manifest.version) > MANIFEST_VERSION) {
    throw new NewerFormatError(
      `${blobs.location} is in format ${manifest.version}, and this trawl reads up to ${MANIFEST_VERSION}. Upgrade trawl.`,
    );
  }
  return manifest as Manifest;
}

function parse(bytes: Buffer): Partial<Manifest> | undefined {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}
