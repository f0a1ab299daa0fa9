import type { Visit } from '@trawl/core';
import { hasCanonicalElsewhere, isHtmlPage, type PagesFile } from '../pages/pages-file.ts';
import { Column, hashOf } from './columns.ts';
import { type Findings, Listing, type SectionId, Worst } from './findings.ts';
import { answerOf, Lines } from './lines.ts';
import { Sorter } from './sorter.ts';
import { Timings } from './timings.ts';
import type { Workspace } from './workspace.ts';

export interface Survey {
  lines: Lines;
  /** Hashes by line; 0 where there is nothing to compare. */
  titles: Column;
  bodies: Column;
  timings: Timings;
  findings: Findings[];
}

/** A finding that one line is enough for. `test` gives the text shown beside the URL. */
interface Check {
  id: SectionId;
  column: string;
  test(visit: Visit, isPage: boolean): string | undefined | false;
}

const CHECKS: Check[] = [
  { id: 'missing-titles', column: 'content_type', test: (v, isPage) => isPage && !v.title && (v.contentType ?? '') },
  { id: 'noindex', column: 'title', test: (v, isPage) => isPage && v.noindex && (v.title ?? '') },
  { id: 'canonicals', column: 'canonical', test: (v, isPage) => isPage && hasCanonicalElsewhere(v) && v.canonical },
  { id: 'orphans', column: 'answer', test: (v) => v.orphan && answerOf(v) },
  { id: 'handler-errors', column: 'error', test: (v) => v.handlerError },
  { id: 'unchecked', column: 'reason', test: uncheckedReason },
  { id: 'skipped', column: 'reason', test: (v) => v.outcome === 'skipped' && answerOf(v) },
];
const RANKED_ROWS = 50;

function uncheckedReason({ outcome, reason }: Visit): string | false {
  return outcome === 'throttled' ? outcome : (reason === 'too-large' || reason === 'worker-lost') && reason;
}

/** The one pass that every audit makes. It leaves the links unread. */
export async function survey(pages: PagesFile, workspace: Workspace): Promise<Survey> {
  const lines = new Lines(pages);
  const titles = new Column(Int32Array);
  const bodies = new Column(Int32Array);
  const timings = new Timings();
  const slowest = new Worst(RANKED_ROWS);
  const largest = new Worst(RANKED_ROWS);
  const checks = CHECKS.map((check) => ({ ...check, found: new Sorter<[url: string, text: string]>(workspace) }));

  await pages.forEachLine((bytes, offset) => {
    const { visit } = pages.head(bytes, offset);
    const { url, ms = 0, bytes: size = 0 } = visit;
    const line = lines.add(visit, offset);
    const isPage = isHtmlPage(visit);
    timings.add(visit);
    if (isPage && visit.title) titles.set(line, hashOf(visit.title));
    if (isPage && visit.hash) bodies.set(line, hashOf(visit.hash));
    if (visit.outcome === 'ok' && !visit.external) {
      if (slowest.wants(ms, url)) slowest.offer({ url, weight: ms, cells: [ms, size] });
      if (largest.wants(size, url)) largest.offer({ url, weight: size, cells: [size, ms] });
    }
    for (const check of checks) {
      const text = check.test(visit, isPage);
      if (typeof text === 'string') check.found.add([url, text]);
    }
  });

  const findings = [ranked('slowest', slowest), ranked('largest', largest)];
  for (const { id, column, found } of checks) {
    const listing = new Listing(id, ['url', column], workspace);
    const byReason = new Map<string, number>();
    await found.drain(([url, text]) => {
      listing.record([url, text]);
      // Reasons take turns, so that a common one does not push a rare one off the list.
      const turn = column === 'reason' ? (byReason.get(text) ?? 0) + 1 : 0;
      if (turn > 0) byReason.set(text, turn);
      listing.offer({ url, weight: -turn, cells: [text] });
    });
    findings.push(listing.finish());
  }
  return { lines, titles, bodies, timings, findings };
}

function ranked(id: SectionId, worst: Worst): Findings {
  const rows = worst.rows();
  return { id, total: rows.length, rows };
}
