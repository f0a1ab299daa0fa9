// Turns what was answered in a round into the round as it is kept: its lines, its stale lines and its changes.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  type BaselineLine,
  type ChangeCounts,
  type HeldSite,
  judgedSiteOf,
  lineOf,
  type Report,
  type Url,
  type Visit,
  withoutBaselineNotes,
} from '@trawl/core';
import { CHANGES_FILE, PAGES_FILE, type RoundFiles, UNREACHED_FILE, writePieces } from '@trawl/dataset';
import { PagedArray } from '@trawl/dataset/scratch/paged-array';
import { csvRow } from '../csv.ts';
import { LineTable } from '../line-table/line-table.ts';
import { Comparison, type Coverage, Fate } from './compare.ts';
import { findHeldSites, type HoldFacts } from './held-sites.ts';

export interface RoundOutcome {
  /** `pages` is the answers' own folder, unless a site is held. changes.csv and unreached.jsonl are written into it. */
  files: RoundFiles;
  changes: ChangeCounts;
  held: HeldSite[];
  /** Held sites have most of the pages. */
  isMostlyHeld: boolean;
  /** How many pages keep a last good line, since this round could not read them. */
  stale: number;
}

export interface RoundInput {
  /** The folders of the baseline and of the round's answers, and one for new files. */
  baseline: string;
  answers: string;
  scratch: string;
  coverage: Coverage & { report: Report };
  /** Missing if no site may be held. */
  holds?: HoldFacts;
}

export function compareRound(input: RoundInput): Promise<RoundOutcome> {
  return LineTable.read(input.baseline, (before) =>
    LineTable.read(input.answers, async (after) =>
      outcomeOf(await Comparison.of(before, after, input.coverage), input),
    ),
  );
}

async function outcomeOf(
  comparison: Comparison,
  { answers, scratch, coverage, holds }: RoundInput,
): Promise<RoundOutcome> {
  const { held, pages } = holds ? await findHeldSites(comparison, holds) : { held: [], pages: 0 };
  const round = new KeptRound(comparison, held, coverage.report.run.startedAt);
  const folder = held.length > 0 ? join(scratch, 'held') : answers;
  const stale = join(scratch, 'stale');
  if (held.length > 0) await writePieces(join(folder, PAGES_FILE), round.lines(), { flush: true });
  await writePieces(join(stale, PAGES_FILE), round.staleLines());
  await writePieces(join(folder, CHANGES_FILE), round.changeRows(), { flush: true });
  if (round.unreached === 0) rmSync(join(folder, UNREACHED_FILE), { force: true });
  else await writePieces(join(folder, UNREACHED_FILE), round.unreachedLines());
  return {
    files: { pages: folder, stale },
    changes: round.changes,
    held,
    isMostlyHeld: held.reduce((sum, site) => sum + site.pages, 0) * 2 > pages,
    stale: round.stalePages,
  };
}

/** A line that says what its URL holds or where it leads, and so is worth keeping through a failure. */
const isWorthKeeping = ({ outcome }: Visit): boolean => outcome === 'ok' || outcome === 'redirect';

/** The counts are right once the lines that they count have been read. */
class KeptRound {
  readonly changes: ChangeCounts;
  stalePages = 0;
  unreached = 0;
  readonly #comparison: Comparison;
  readonly #heldSites: Set<string>;
  readonly #startedAt: string;
  /** For each line of the baseline, 1 if its site is held. */
  readonly #isHeld: PagedArray;

  constructor(comparison: Comparison, held: HeldSite[], startedAt: string) {
    this.#comparison = comparison;
    this.#heldSites = new Set(held.map(({ site }) => site));
    this.#startedAt = startedAt;
    this.changes = { added: 0, changed: 0, unchanged: comparison.after.count, removed: 0 };
    this.#isHeld = comparison.before.emptyColumn();
    const heldLines = new PagedArray(comparison.before.cache);
    for (let line = 0; held.length > 0 && line < comparison.before.count; line++) {
      if (!this.#isOnHeldSite(comparison.earlier(line).url)) continue;
      this.#isHeld.set(line, 1);
      heldLines.push(line);
    }
    // The links and assets of a held site's pages stay known with them.
    comparison.spare(heldLines, Fate.hidden);
  }

  /** The answers of the sites that are believed, and the last round's lines of those that are held. */
  *lines(): Generator<string> {
    const { before, after } = this.#comparison;
    this.changes.unchanged = 0;
    for (let line = 0; line < after.count; line++) {
      if (this.#isOnHeldSite(after.head(line).url)) continue;
      this.changes.unchanged++;
      yield `${after.bytes(line)}\n`;
    }
    for (const line of this.#isHeld.indexesOf((isHeld) => isHeld === 1)) {
      const earlier: BaselineLine = before.visit(line);
      if (earlier.isUnreached) continue;
      const kept =
        earlier.failure ?? (isWorthKeeping(earlier) ? this.#asStale(earlier) : withoutBaselineNotes(earlier));
      this.changes.unchanged++;
      yield lineOf({ ...kept, change: 'unchanged', notModified: undefined });
    }
  }

  *staleLines(): Generator<string> {
    for (const [line, isUnreached] of this.#staleNumbers()) {
      this.unreached += Number(isUnreached);
      yield lineOf(this.#asStale(this.#comparison.before.visit(line)));
    }
  }

  *unreachedLines(): Generator<string> {
    for (const [line, isUnreached] of this.#staleNumbers()) {
      if (isUnreached) yield lineOf(this.#asStale(this.#comparison.before.visit(line), { counts: false }));
    }
  }

  *changeRows(): Generator<string> {
    yield csvRow(['url', 'change', 'what']);
    for (const { url, change, what } of this.#comparison.rows({ isMarked: true })) {
      if (this.#isOnHeldSite(url as Url)) continue;
      this.changes[change]++;
      if (change !== 'removed') this.changes.unchanged--;
      yield csvRow([url, change, what.join(' ')]);
    }
  }

  *#staleNumbers(): Generator<[line: number, isUnreached: boolean]> {
    const comparison = this.#comparison;
    for (let line = 0; line < comparison.before.count; line++) {
      const fate = comparison.fates.get(line);
      if (this.#isHeld.get(line) === 1) {
        const { failure, isUnreached = false } = comparison.earlier(line);
        if (failure !== undefined || isUnreached) yield [line, isUnreached];
      } else if (fate === Fate.unreached || fate === Fate.hidden) {
        yield [line, true];
      } else if (fate === Fate.unread && isWorthKeeping(comparison.earlier(line))) {
        yield [line, false];
      }
    }
  }

  #asStale(earlier: BaselineLine, { counts = true } = {}): Visit {
    if (counts && earlier.outcome === 'ok' && !earlier.external && !earlier.asset) this.stalePages++;
    return { ...withoutBaselineNotes(earlier), staleSince: earlier.staleSince ?? this.#startedAt };
  }

  #isOnHeldSite(url: Url): boolean {
    return this.#heldSites.size > 0 && this.#heldSites.has(judgedSiteOf(url));
  }
}
