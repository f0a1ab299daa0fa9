import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Plan, type Progress, type Store, type StoredCrawl, systemClock } from '@trawl/core';
import {
  type Ending,
  type ExportFormat,
  type ExportTarget,
  exportPages,
  FolderBusyError,
  FolderLock,
  Reporter,
} from '@trawl/reporter';
import { processId } from './process-id.ts';
import { type Context, noSuchCrawl, withCrawl, withStore } from './stores.ts';

export interface ReportRequest extends Context {
  follow: boolean;
  failOn?: Plan['settings']['failOn'];
  label?: string | null;
  onProgress?(progress: Progress, bytes: number, store: Store): void | Promise<void>;
}

async function withReporter<T>(
  crawl: StoredCrawl,
  store: Store,
  request: ReportRequest,
  use: (reporter: Reporter) => Promise<T>,
): Promise<T> {
  const { settings, log, clock = systemClock } = request;
  const plan = await crawl.frontier.plan();
  plan.settings.failOn = request.failOn ?? plan.settings.failOn;
  plan.settings.label = request.label ?? plan.settings.label;
  const folder = join(settings.dir, crawl.name);
  const lock = await FolderLock.take(folder);
  try {
    const reporter = await Reporter.open(crawl, plan, folder, lock, {
      id: processId(),
      clock,
      log,
      onProgress: (progress, bytes) => request.onProgress?.(progress, bytes, store),
    });
    return await use(reporter).finally(() => reporter.close());
  } finally {
    lock.release();
  }
}

/** Collects a crawl's results here and writes its reports. The signal stops only the collecting. */
export function reportCrawl(name: string, request: ReportRequest): Promise<Ending> {
  return withCrawl(request, name, (crawl, store) =>
    withReporter(crawl, store, request, async (reporter) => {
      if (request.follow) await reporter.follow(request.signal);
      return reporter.finish();
    }),
  );
}

/** Brings pages.jsonl up to date, unless another process is doing that. */
export async function collectUnlessBusy(crawl: StoredCrawl, store: Store, context: Context): Promise<void> {
  try {
    await withReporter(crawl, store, { ...context, follow: false }, (reporter) => reporter.collect());
  } catch (error) {
    if (!(error instanceof FolderBusyError)) throw error;
  }
}

/** Works from the folder alone when the crawl is no longer stored, or another process is collecting it. */
export async function exportCrawl(
  name: string,
  format: ExportFormat,
  target: ExportTarget,
  context: Context,
): Promise<string[]> {
  const folder = join(context.settings.dir, name);
  await withStore(context, async (store) => {
    const crawl = await store.open(name);
    if (crawl === undefined && !existsSync(join(folder, 'pages.jsonl'))) throw noSuchCrawl(name, context.settings);
    try {
      if (crawl) await collectUnlessBusy(crawl, store, context);
    } finally {
      await crawl?.close();
    }
  });
  return exportPages(folder, format, target);
}
