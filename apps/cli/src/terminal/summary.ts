import { join } from 'node:path';
import {
  counted,
  FINDING_IDS,
  type FindingId,
  grouped,
  hasRoundEnded,
  type LogLevel,
  limitToLift,
  maskedUrl,
  type Report,
  shellCommand,
  whyNoPage,
} from '@trawl/core';
import { type Ending, warningsOf } from '@trawl/reporter';
import type { Invocation } from '../invocation.ts';
import { figureLines, row } from './figures.ts';
import { heldNote, roundLines } from './round-lines.ts';
import { type CommandOn, siteWarnings } from './site-warnings.ts';

const SHOWN_ELSEWHERE: FindingId[] = ['broken-links', 'redirect-loops', 'redirects', 'handler-errors', 'skipped'];

/** A command on this crawl, with the flags that the store does not remember, and no secret. */
export function commandFor(command: string, name: string, { typed, options }: Invocation): string {
  const flags = {
    redis: maskedUrl(typed.redis),
    dir: typed.dir,
    output: typed.output,
    config: options.config,
    ...(command === 'resume' && {
      handler: typed.handler,
      proxy: maskedUrl(typed.proxy),
      workers: typed.workers?.toString(),
    }),
  };
  const words = Object.entries(flags).flatMap(([flag, value]) => (value ? [`--${flag}`, String(value)] : []));
  return shellCommand(['trawl', command, name, ...words]);
}

export function commandsOf(invocation: Invocation): CommandOn {
  return (command, name) => commandFor(command, name, invocation);
}

function continuation({ progress: { report }, settings }: Ending, invocation: Invocation): string[] {
  if (report.remaining === 0 || report.state === 'running') return [];
  const limit = limitToLift(report, settings);
  const lift = limit === undefined ? '' : ` --${limit} none`;
  const { headers, user, cookies } = invocation.typed;
  const hadCredentials = headers || user || cookies || invocation.args.some((seed) => /^(\w+:\/\/)?[^/]*@/.test(seed));
  const again = invocation.settings.redis === null && hadCredentials ? '   # and the credentials again' : '';
  return [row('Continue', `${commandFor('resume', report.name, invocation)}${lift}${again}`)];
}

function brokenLines({ audit }: Ending): string[] {
  const counts = [
    ...(audit.brokenLinks > 0 ? [counted(audit.brokenLinks, 'link')] : []),
    ...(audit.redirectLoops > 0 ? [counted(audit.redirectLoops, 'redirect loop')] : []),
  ];
  if (counts.length === 0) return [];
  const links = audit.firstBroken.map(({ url, status, reason, pages, source }) => {
    const where =
      source === undefined
        ? ''
        : `, on ${source.slice(0, 200)}${pages > 1 ? ` and ${counted(pages - 1, 'other page')}` : ''}`;
    return row('', `${reason ?? status} ${url.slice(0, 200)}${where}`);
  });
  return [row('Broken', counts.join(', ')), ...links];
}

/** The other findings, by their `--fail-on` kinds. */
function findingLines({ audit }: Ending): string[] {
  const found = FINDING_IDS.filter((id) => !SHOWN_ELSEWHERE.includes(id) && audit.counts[id]);
  const fresh = FINDING_IDS.filter((id) => audit.newCounts?.[id]);
  const listed = (ids: FindingId[], counts: Ending['audit']['counts'] = {}): string =>
    ids.map((id) => `${id}: ${grouped(counts[id] ?? 0)}`).join(', ');
  return [
    ...(found.length > 0 ? [row('Findings', listed(found, audit.counts))] : []),
    ...(fresh.length > 0 ? [row('New', listed(fresh, audit.newCounts))] : []),
  ];
}

function notes({ progress: { report }, audit, exitCode, isMostlyHeld }: Ending): [LogLevel, string][] {
  const found: [LogLevel, string][] = [];
  const { outOfScope, cut, failed, read, absent = 0 } = report.sitemaps;
  const warn = (when: boolean, message: string): unknown => when && found.push(['warn', message]);
  warn(
    outOfScope > 0,
    `Sitemaps list ${counted(outOfScope, 'URL')} out of scope, which the crawl left. Do they name another host, such as production?`,
  );
  warn(
    cut > 0,
    `${counted(cut, 'sitemap')} went past a limit, and the rest was not read. A sitemap may have 50,000 URLs and 50 MB. A site may have five levels of index, and 1,000 more sitemaps than --max-pages, up to 100,000.`,
  );
  warn(read === 0 && failed + absent > 0, 'No sitemap could be read.');
  warn(read > 0 && failed > 0, `${counted(failed, 'sitemap')} could not be read.`);
  const unread = audit.counts['unread-files'] ?? 0;
  warn(
    unread > 0,
    `The text of ${counted(unread, 'file')} could not be read, such as a scanned, encrypted, cut or too large one: see report-unread-files.csv.`,
  );
  warn(
    report.handlerErrors > 0,
    `Extraction or the handler failed on ${counted(report.handlerErrors, 'page')}: see "handlerError" in pages.jsonl.`,
  );
  warn(
    'private-address' in report.byReason && (report.ok > 0 || Object.keys(report.byReason).length > 1),
    'URLs at private addresses were skipped; --private allow permits them. Without it, a host must be typed as a seed, or be in a seed file of only local hosts, and not be link-local.',
  );
  warn(
    report.ok > 0 && report.ok === report.byDepth['0'] && 'robots' in report.byReason && report.fetched === report.ok,
    'robots.txt forbids the links that lead on from the seeds. If the site is yours, add --ignore-robots.',
  );
  if (exitCode === 1 && !isMostlyHeld && report.state !== 'running' && report.state !== 'interrupted')
    found.push(['error', whyItFailed(report)]);
  return found;
}

function whyItFailed(report: Report): string {
  if (report.fetched + report.skipped === 0 && report.stoppedBy === 'max-time') {
    return 'No page was fetched before --max-time. Raise it, and with --workers 0 check that a worker is running.';
  }
  if (report.ok === 0) return whyNoPage(report);
  if (report.stoppedBy === 'host-down') return 'Every host is down. Resume the crawl when they are back.';
  return 'The crawl was not logged in for many of its pages. Log in again, and crawl with --fresh.';
}

export function showEnding(ending: Ending, invocation: Invocation): void {
  const { terminal, settings, log } = invocation;
  const { report } = ending.progress;
  const files = row(
    'Files',
    `${join(ending.folder, 'report.html')}, with report.json, pages.jsonl and broken-links.csv`,
  );
  const output = ending.output === undefined ? [] : [row('Output', ending.output)];
  terminal.summary(
    [
      ...figureLines(report),
      ...roundLines(report),
      ...brokenLines(ending),
      ...findingLines(ending),
      files,
      ...output,
      ...continuation(ending, invocation),
    ],
    {
      report,
    },
  );
  for (const warning of siteWarnings(ending.progress, commandsOf(invocation))) log('warn', warning);
  for (const [level, message] of notes(ending)) log(level, message);
  const held = heldNote(report, commandFor('accept', report.name, invocation));
  if (held !== undefined) log(ending.isMostlyHeld ? 'error' : 'warn', held);
  if (report.round > 1 && !hasRoundEnded(report))
    log('warn', `Round ${report.round} has not ended, so the crawl's results are still the last round's.`);
  for (const warning of warningsOf(ending)) log('warn', warning);
  for (const failure of ending.failures) log('error', failure);
  if (settings.json) process.stdout.write(`${JSON.stringify(report, null, 2)}\n`);
}
