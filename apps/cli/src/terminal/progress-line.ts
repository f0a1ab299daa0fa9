import { counted, duration, grouped, type Progress } from '@trawl/core';
import type { Terminal } from './terminal.ts';

const PACE_OVER_MS = 10_000;
const PLAIN_EVERY_MS = 10_000;
const NO_WORKERS_AFTER_MS = 5000;

/** Shows progress: redrawn on a terminal, and elsewhere as a plain line now and then. */
export function progressShower(terminal: Terminal): (progress: Progress) => void {
  const samples: { at: number; fetched: number }[] = [];
  let printedAt = performance.now();
  let workerSeenAt: number | undefined = performance.now();

  return ({ report, left, workers, declined, throttledHosts }) => {
    const now = performance.now();
    if (report.state !== 'running') return;
    samples.push({ at: now, fetched: report.fetched });
    while (now - (samples[0]?.at ?? now) > PACE_OVER_MS) samples.shift();
    const [oldest = { at: now, fetched: 0 }] = samples;
    const pace = now > oldest.at ? ((report.fetched - oldest.fetched) * 1000) / (now - oldest.at) : 0;

    if (workers.length > 0) workerSeenAt = now;
    else if (workerSeenAt !== undefined && now - workerSeenAt > NO_WORKERS_AFTER_MS) {
      workerSeenAt = undefined;
      const advice =
        declined.length > 0 ? 'those that are up lack its --handler' : 'start one with "trawl worker --redis URL"';
      terminal.log('warn', `No worker is on this crawl: ${advice}.`);
    }

    const line = [
      counted(report.fetched, 'page'),
      `${pace < 10 ? pace.toFixed(1) : grouped(pace)}/s`,
      `${grouped(report.remaining)} waiting`,
      counted(report.errors, 'error'),
      ...(throttledHosts > 0 ? [`${counted(throttledHosts, 'host')} throttled`] : []),
      ...(pace > 0 && left > 0 ? [`${duration(left / pace)} left at this pace`] : []),
    ].join(', ');
    if (terminal.isLive) terminal.showLive(line);
    else if (now - printedAt >= PLAIN_EVERY_MS) {
      printedAt = now;
      const { name: crawl, fetched, remaining, errors } = report;
      terminal.log('info', line, { crawl, fetched, remaining, errors, pagesPerSecond: Math.round(pace * 10) / 10 });
    }
  };
}
