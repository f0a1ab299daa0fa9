import { counted, type FailRule, type Progress, type Settings, type Snapshot } from '@trawl/core';
import type { Audit } from './audit/index.ts';
import type { Changes } from './rounds/changes.ts';

/** How a run came out. */
export interface Ending {
  progress: Progress;
  settings: Settings;
  audit: Audit;
  folder: string;
  /** With a baseline. */
  changes?: Changes;
  /** `OUTPUT/NAME`, if the results were copied there. */
  output?: string;
  /** One sentence for each `--fail-on` rule that was broken. */
  failures: string[];
  exitCode: 0 | 1 | 3 | 4;
}

export function failuresOf(rules: FailRule[], { report }: Progress, audit: Audit): string[] {
  const found = {
    errors: [report.errors, 'error'],
    'broken-links': [audit.brokenLinks, 'broken link'],
    'redirect-loops': [audit.redirectLoops, 'redirect loop'],
    'handler-errors': [report.handlerErrors, 'handler error'],
    incomplete: [report.remaining + report.throttled, 'unfinished URL'],
  } as const;
  return rules.flatMap(({ kind, most, percent }) => {
    const [count, noun] = found[kind];
    const allowed = percent ? Math.floor((most * report.fetched) / 100) : most;
    const limit = percent ? `${most}% of ${counted(report.fetched, 'fetched URL')}` : most;
    return count > allowed ? [`--fail-on ${kind} allows ${limit}, and the crawl has ${counted(count, noun)}.`] : [];
  });
}

export function exitCodeOf({ report }: Progress, snapshot: Snapshot, failures: string[]): Ending['exitCode'] {
  if (report.stoppedBy === 'cancel') return 4;
  const everyHostIsDown = report.stoppedBy === 'host-down' && snapshot.parkedHosts >= snapshot.answeredHosts;
  if (report.ok === 0 || everyHostIsDown) return 1;
  return failures.length > 0 ? 3 : 0;
}
