import { type Observer, type Progress, type Store, TrawlError } from '@trawl/core';
import type { Invocation } from './invocation.ts';

const MEMORY_EVERY_MS = 5000;

/** A command's side of the metrics. When none are asked for, prom-client is not even loaded. */
export interface Monitoring {
  observer: Observer | undefined;
  started(label: string): void;
  progress(progress: Progress, store: Store): Promise<void>;
  ready(check: () => boolean): void;
}

export interface Monitored {
  exitCode: number;
  /** Whether the command saw a run to its end, rather than only reporting on one. */
  ran: boolean;
  /** The run's last figures, which alone have the changes. */
  progress?: Progress;
}

export async function monitored(
  { settings, log }: Invocation,
  work: (monitoring: Monitoring) => Promise<Monitored>,
): Promise<number> {
  const { metricsPort: port, pushgateway, metricsFile: file } = settings;
  const metrics =
    port || pushgateway || file
      ? await (await import('@trawl/metrics')).startMetrics({ port, pushgateway, file, log })
      : undefined;
  let label = settings.label ?? settings.name;
  let last: Progress | undefined;
  let memory: Progress['memory'];
  let memoryAt = Number.NEGATIVE_INFINITY;
  let end: Monitored = { exitCode: 1, ran: true };
  try {
    end = await work({
      observer: metrics?.observer,
      started(given: string): void {
        label = given;
      },
      async progress(progress: Progress, store: Store): Promise<void> {
        if (metrics === undefined) return;
        if (performance.now() - memoryAt > MEMORY_EVERY_MS)
          [memory, memoryAt] = [await store.memory(), performance.now()];
        last = { ...progress, memory };
        label = progress.label;
        metrics.progress(last);
        metrics.ready(() => store.isReachable());
      },
      ready: (check) => metrics?.ready(check),
    });
    return end.exitCode;
  } catch (error) {
    // Wrong usage, such as a second coordinator, is not a run and must not overwrite a run's figures.
    if (error instanceof TrawlError && error.exitCode === 2) label = null;
    throw error;
  } finally {
    if (label !== null && (pushgateway || file)) await metrics?.finish({ label, progress: last, ...end });
    await metrics?.close();
  }
}
