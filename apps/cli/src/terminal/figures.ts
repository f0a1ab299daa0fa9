import { counted, duration, grouped, type Report, type StoppedBy } from '@trawl/core';

const DEPTHS_SHOWN = 12;

const CAUSES: Record<StoppedBy, string> = {
  cancel: 'was cancelled',
  'max-time': 'stopped at --max-time',
  'max-pages': 'stopped at --max-pages',
  'host-down': 'stopped because a host is down (host-down)',
  'max-frontier': 'was cut short by --max-frontier',
  'max-pages-per-site': 'stopped at --max-pages-per-site',
  depth: 'stopped at --depth',
};

export const row = (label: string, text: string): string => `  ${label.padEnd(12)}${text}`;

const listed = (counts: [string, number][]): string =>
  counts.map(([name, count]) => `${name}: ${grouped(count)}`).join(', ');

function headline({ name, state, stoppedBy, fetched, run }: Report): string {
  const states = {
    running: 'is running',
    interrupted: 'is interrupted',
    finished: 'finished',
    limited: '',
    cancelled: '',
  };
  return `Crawl "${name}" ${states[state] || CAUSES[stoppedBy ?? 'cancel']}: ${counted(fetched, 'page')} in ${duration(run.seconds)}.`;
}

/** The lines that the summary and `trawl status` share. */
export function figureLines(report: Report): string[] {
  const { ok, redirects, errors, throttled, skipped, dropped } = report;
  const depths = Object.entries(report.byDepth);
  const reasons = Object.entries(report.byReason);
  const pages = [`${grouped(ok)} ok`, counted(redirects, 'redirect'), counted(errors, 'error')];
  if (throttled > 0) pages.push(`${grouped(throttled)} throttled`);
  if (skipped > 0) pages.push(`${grouped(skipped)} skipped`);
  const more = depths.length > DEPTHS_SHOWN ? `, and ${grouped(depths.length - DEPTHS_SHOWN)} more depths` : '';
  return [
    headline(report),
    row('Pages', pages.join(', ')),
    ...(reasons.length > 0 ? [row('Reasons', listed(reasons))] : []),
    ...(depths.length > 0 ? [row('By depth', listed(depths.slice(0, DEPTHS_SHOWN)) + more)] : []),
    row('Duplicates', `${counted(report.duplicates, 'link')} dropped`),
    row(
      'Remaining',
      counted(report.remaining, 'URL') + (dropped > 0 ? `; ${counted(dropped, 'link')} dropped by --max-frontier` : ''),
    ),
  ];
}
