// Which of a round's findings are new. A finding is known by its kind and its URL.

import { join } from 'node:path';
import { type BaselineLine, type FindingId, lineOf, mayPass, withoutFragment } from '@trawl/core';
import { linesIn, PAGES_FILE, writePieces } from '@trawl/dataset';
import { TextSet } from '@trawl/dataset/scratch/key-table';
import { LineTable } from '../line-table/line-table.ts';
import { endOf } from './edges.ts';
import { isGroup, type OpenListing } from './listing.ts';

export type FindingKey = [kind: FindingId | 'errors', url: string];

export interface EarlierFindings {
  /** The baseline's folder. What it had wrong is known, unless it is `pending`. */
  baseline: string;
  /** The findings that the last round left new, or had not counted yet. */
  pending: () => Iterable<FindingKey>;
  /** A new finding stays new until it is mended or accepted. */
  isGated: boolean;
  /** Another round will follow, so a failure that may pass is counted only if it is still there then. */
  waitsForSecondRound: boolean;
  /** `trawl accept`: nothing is new. */
  isAccepted: boolean;
  /** Takes the findings that the next round must count as new, if it has them. */
  onPending(key: FindingKey): void;
  scratch: string;
}

const nameOf = (kind: FindingKey[0], url: string): string => `${kind} ${url}`;

export class NewFindings {
  readonly #index: LineTable;
  readonly #earlier: EarlierFindings;
  readonly #found: TextSet;
  readonly #pending: TextSet;
  readonly #passedOn: TextSet;

  /** `findAll` lists every finding of some lines, errors too. */
  static async of(
    index: LineTable,
    earlier: EarlierFindings,
    findAll: (index: LineTable, open: OpenListing, onError: (url: string) => void) => Promise<void>,
  ): Promise<NewFindings> {
    const findings = new NewFindings(index, earlier);
    // A page that failed hides its own findings and is one itself, so both its last good line and its failure count.
    for (const folder of [earlier.baseline, ...(await folderOfFailures(earlier))]) {
      await LineTable.read(folder, (lines) => findAll(lines, findings.#open, (url) => findings.#note('errors', url)));
    }
    for (const [kind, url] of earlier.pending()) {
      findings.#pending.add(nameOf(kind, url));
      // It is passed on even if this round lacks it, since the page that has it may only have failed.
      if (earlier.isGated && findings.#found.has(nameOf(kind, url))) findings.#passOn(kind, url);
    }
    return findings;
  }

  private constructor(index: LineTable, earlier: EarlierFindings) {
    this.#index = index;
    this.#earlier = earlier;
    this.#found = new TextSet(index.cache);
    this.#pending = new TextSet(index.cache);
    this.#passedOn = new TextSet(index.cache);
  }

  isNew(kind: FindingKey[0], url: string): boolean {
    const name = nameOf(kind, url);
    if (this.#earlier.isAccepted || (this.#found.has(name) && !this.#pending.has(name))) return false;
    const waits = this.#earlier.waitsForSecondRound && this.#isFirstFailure(url);
    if (waits || this.#earlier.isGated) this.#passOn(kind, url);
    return !waits;
  }

  #isFirstFailure(url: string): boolean {
    const end = this.#index.lineOf(withoutFragment(url)) < 0 ? undefined : endOf(this.#index, url);
    if (end === undefined || !mayPass(end)) return false;
    return (['errors', 'unverified', 'skipped'] as const).every((kind) => !this.#found.has(nameOf(kind, end.url)));
  }

  #passOn(kind: FindingKey[0], url: string): void {
    if (this.#earlier.isAccepted || !this.#passedOn.add(nameOf(kind, url))) return;
    this.#earlier.onPending([kind, url]);
  }

  #note(kind: FindingKey[0], url: string): void {
    this.#found.add(nameOf(kind, url));
  }

  readonly #open: OpenListing = (id) => ({
    record() {},
    relate: (row, url) => {
      row.related ??= { count: 0, kept: [] };
      row.related.count++;
      if (isGroup(id)) this.#note(id, url);
    },
    add: (row) => this.#note(id, row.url),
  });
}

/** The baseline with each failure in the place of its last good line, if there is one. */
async function folderOfFailures({ baseline, scratch }: EarlierFindings): Promise<string[]> {
  const path = join(baseline, PAGES_FILE);
  const mayHaveFailure = (line: string): boolean => line.includes('"failure":{');
  let hasAny = false;
  for (const line of linesIn(path)) hasAny ||= mayHaveFailure(line);
  if (!hasAny) return [];
  function* lines(): Generator<string> {
    for (const line of linesIn(path)) {
      const failure = mayHaveFailure(line) ? (JSON.parse(line) as BaselineLine).failure : undefined;
      yield failure === undefined ? `${line}\n` : lineOf(failure);
    }
  }
  await writePieces(join(scratch, 'failures', PAGES_FILE), lines());
  return [join(scratch, 'failures')];
}
