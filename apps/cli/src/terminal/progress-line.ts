import {
  type AllSettings,
  type BindingLimit,
  counted,
  duration,
  grouped,
  type Progress,
  secondsLeft,
} from '@trawl/core';
import { type CommandOn, signInWarning, swampWarning } from './site-warnings.ts';
import type { Terminal } from './terminal.ts';

const PACE_OVER_MS = 10_000;
const PLAIN_EVERY_MS = 10_000;
const NO_WORKERS_AFTER_MS = 5000;
/** The store does not know of a slow page between its tries. */
const HELD_UP_FOR_MS = 6000;

function whyNoWorker({ report, declined, faults }: Progress, { redis }: AllSettings): string {
  // Sorted, so that the order in which the store lists its workers does not make the warning look new.
  const [first] = faults.toSorted((a, b) => a.worker.localeCompare(b.worker));
  if (first !== undefined) return `${first.worker} left it after a fault. ${first.fault}`;
  if (declined.length > 0) return 'those that are up lack its --handler.';
  if (redis === null) return `stop this command, and continue the crawl with "trawl resume ${report.name}".`;
  return 'start one with "trawl worker --redis URL".';
}

/** Shows progress: redrawn on a terminal, and elsewhere as a plain line now and then. */
export function progressPrinter(
  terminal: Terminal,
  settings: AllSettings,
  commandOn: CommandOn,
  { startsWorkers = false } = {},
): (progress: Progress) => void {
  const samples: { at: number; fetched: number }[] = [];
  let printedAt = performance.now();
  // A command's own workers may read a large baseline for minutes before they join.
  let workerSeenAt = startsWorkers ? Number.POSITIVE_INFINITY : undefined;
  let lastWarning: string | undefined;
  let slowPage: { limit: BindingLimit; fetched: number; at: number } | undefined;
  const warnedOf = new Set<string>();

  function warnOnce(subject: string, warning: string): void {
    if (!warnedOf.has(subject)) terminal.log('warn', warning);
    warnedOf.add(subject);
  }

  return (progress) => {
    const { report, left, workers, faults, throttledHosts } = progress;
    const now = performance.now();
    if (report.state !== 'running') return;
    samples.push({ at: now, fetched: report.fetched });
    while (now - (samples[0]?.at ?? now) > PACE_OVER_MS) samples.shift();
    const [oldest = { at: now, fetched: 0 }] = samples;
    const pace = now > oldest.at ? ((report.fetched - oldest.fetched) * 1000) / (now - oldest.at) : 0;

    workerSeenAt ??= now;
    if (workers.length > 0) {
      workerSeenAt = now;
      lastWarning = undefined;
    } else if (faults.length > 0 || now - workerSeenAt > NO_WORKERS_AFTER_MS) {
      const warning = `No worker is on this crawl: ${whyNoWorker(progress, settings)}`;
      if (warning !== lastWarning) terminal.log('warn', warning);
      lastWarning = warning;
    }

    const { swamp, signIn } = progress.symptoms ?? {};
    if (swamp) warnOnce(swamp.pattern, swampWarning(swamp, report, commandOn));
    if (signIn) warnOnce('sign-in', signInWarning(signIn));
    if (progress.limit?.kind === 'slow-page') slowPage = { limit: progress.limit, fetched: report.fetched, at: now };
    else if (slowPage && (now - slowPage.at > HELD_UP_FOR_MS || report.fetched > slowPage.fetched))
      slowPage = undefined;

    const limit = slowPage?.limit ?? progress.limit;
    const seconds = secondsLeft({ ...progress, limit }, pace);
    const line = [
      counted(report.fetched, 'page'),
      `${pace < 10 ? pace.toFixed(1) : grouped(pace)}/s`,
      `${grouped(report.remaining)} waiting${left < report.remaining ? ` (${grouped(left)} within the limits)` : ''}`,
      counted(report.errors, 'error'),
      ...(progress.sitemapsWaiting > 0
        ? [`${counted(report.sitemaps.read, 'sitemap')} read and ${grouped(progress.sitemapsWaiting)} to go`]
        : []),
      ...(throttledHosts > 0 ? [`${counted(throttledHosts, 'host')} throttled`] : []),
      ...(swamp ? [`swamped by ${swamp.pattern}`] : []),
      ...(seconds === undefined ? [] : [`${duration(seconds)} left at this pace`]),
      ...(limit ? [`limited by ${limit.cause}${slowPage ? ' (--order fast goes on)' : ''}`] : []),
    ].join(', ');
    if (terminal.isLive) terminal.showLive(line);
    else if (now - printedAt >= PLAIN_EVERY_MS) {
      printedAt = now;
      const { name: crawl, fetched, remaining, errors } = report;
      const pagesPerSecond = Math.round(pace * 10) / 10;
      terminal.log('info', line, { crawl, fetched, remaining, errors, pagesPerSecond, limit: limit?.kind });
    }
  };
}
