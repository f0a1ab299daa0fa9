import type { Progress } from '@trawl/core';
import { Registry } from 'prom-client';
import { crawlGauges } from './crawl-gauges.ts';
import { GaugeSet } from './gauge-set.ts';

export interface End {
  label: string;
  /** Missing when the run failed before it had any. */
  progress?: Progress;
  exitCode: number;
  /** False for a run that only reported, and did not see the crawl end. */
  ran: boolean;
}

/**
 * The figures that outlive the process. The file and the Pushgateway both keep an earlier last run or last success
 * that is left out here, which is how a failed or report-only run leaves them as they were.
 */
export async function finalFigures(end: End, work: Registry, processSeconds: number): Promise<Registry> {
  const parts = [work];
  if (end.progress) parts.push(crawlGauges({ ...end.progress, label: end.label }));
  if (end.ran) parts.push(lastRun(end, processSeconds));
  const figures = Registry.merge(parts);
  figures.removeSingleMetric('trawl_open_requests');
  for (const { name, values } of await figures.getMetricsAsJSON()) {
    if (values.length === 0) figures.removeSingleMetric(name);
  }
  return figures;
}

function lastRun({ label, progress, exitCode }: End, processSeconds: number): Registry {
  const now = Date.now() / 1000;
  const state = progress?.report.state;
  // `report --follow` exits 0 after a cancelled crawl too.
  const succeeded = exitCode === 0 && (state === 'finished' || state === 'limited');
  const seconds = progress?.report.run.seconds ?? processSeconds;
  const gauges = new GaugeSet(label);
  gauges.one('trawl_last_run_timestamp_seconds', 'When the last run ended.', now);
  gauges.one('trawl_last_run_duration_seconds', 'Time spent crawling, resumed runs included.', seconds);
  gauges.one('trawl_last_run_exit_code', "The last run's exit code.", exitCode);
  gauges.one('trawl_last_run_success', '1 if the last run succeeded, or else 0.', Number(succeeded));
  if (progress) {
    const { fetched, ok, errors, throttled } = progress.report;
    gauges.one('trawl_last_run_fetched_urls', 'URLs that the last run fetched, resumed runs included.', fetched);
    gauges.one('trawl_last_run_ok_urls', 'Those that ended ok.', ok);
    gauges.one('trawl_last_run_error_urls', 'Those that ended in an error or stayed throttled.', errors + throttled);
  }
  if (succeeded) gauges.one('trawl_last_success_timestamp_seconds', 'When a run last succeeded.', now);
  return gauges;
}
