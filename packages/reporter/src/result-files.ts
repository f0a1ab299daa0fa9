import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { cannotWrite, type Log } from '@trawl/core';

const COLLECTED = /^(pages\.jsonl|report\.(json|html)|report-[a-z-]+\.csv|broken-(links|anchors)\.csv|\.cursor|\.index)$/;
const FROM_WORKERS = /^(warc|markdown)$/;

/** A reader sees the old file or the new one, never a part. */
export function replaceFile(path: string, text: string, flush = false): void {
  // Loaded late, so that commands which only read start sooner.
  const writeFileAtomic: typeof import('write-file-atomic') = createRequire(import.meta.url)('write-file-atomic');
  try {
    writeFileAtomic.sync(path, text, { fsync: flush });
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

function resultsIn(folder: string, withWorkers: boolean): string[] {
  return readdirSync(folder).filter((file) => COLLECTED.test(file) || (withWorkers && FROM_WORKERS.test(file)));
}

export function deleteResults(folder: string): void {
  for (const file of resultsIn(folder, true)) rmSync(join(folder, file), { recursive: true, force: true });
}

/** Keeps the files of an earlier crawl of the same name, which may be their only copy. */
export function setResultsAside(folder: string, withWorkers: boolean, log: Log): void {
  const files = resultsIn(folder, withWorkers);
  if (files.length === 0) return;
  const aside = join(folder, `earlier-${new Date().toISOString().replace(/\D/g, '')}`);
  mkdirSync(aside);
  for (const file of files) renameSync(join(folder, file), join(aside, file));
  log('warn', `${folder} held the results of an earlier crawl, which are now in ${aside}.`);
}
