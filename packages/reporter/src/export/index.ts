import { UsageError } from '@trawl/core';
import { PagesFile } from '../pages/pages-file.ts';
import { csv, jsonl, links, urls } from './formats.ts';
import { exportSitemap } from './sitemap.ts';
import { type ExportTarget, refuseOwnFile, send } from './target.ts';

export type { ExportTarget } from './target.ts';

export const EXPORT_FORMATS = ['jsonl', 'csv', 'urls', 'links', 'sitemap'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

const FORMATS = { jsonl, csv, urls, links };

/** Streams the crawl's pages.jsonl in `format`, and gives the files written. A stream is left open. */
export async function exportPages(folder: string, format: ExportFormat, target: ExportTarget): Promise<string[]> {
  if (!EXPORT_FORMATS.includes(format)) {
    throw new UsageError(`There is no format "${format}". Choose one of ${EXPORT_FORMATS.join(', ')}.`);
  }
  if ('file' in target) await refuseOwnFile(folder, target.file);
  return PagesFile.read(folder, async (pages) => {
    if (format === 'sitemap') return exportSitemap(pages, folder, target);
    await send(await FORMATS[format](pages), target);
    return 'file' in target ? [target.file] : [];
  });
}
