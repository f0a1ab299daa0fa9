// A baseline on this machine: a folder whose pages.jsonl has one `BaselineLine` for each URL of the earlier round.

import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Baseline, type BaselineLine, lineOf, TrawlError, type Visit } from '@trawl/core';
import { headOf, linesIn, PAGES_FILE, type Pieces, type RoundFiles, replaceFile, writePieces } from '@trawl/dataset';
import { TextSet } from '@trawl/dataset/scratch/key-table';
import { LineTable } from '../line-table/line-table.ts';

/** Written last, and names the crawl's baseline, so that a folder that a kill left half made is made again. */
const ID_FILE = '.id';
const WRITE_BYTES = 256 * 1024;

export function isBaselineOf(folder: string, id: string): boolean {
  const path = join(folder, ID_FILE);
  return existsSync(path) && readFileSync(path, 'utf8') === id;
}

export async function writeBaseline(folder: string, id: string, lines: Pieces): Promise<void> {
  rmSync(join(folder, ID_FILE), { force: true });
  rmSync(folder, { recursive: true, force: true });
  await writePieces(join(folder, PAGES_FILE), lines, { flush: true });
  replaceFile(join(folder, ID_FILE), id, true);
}

/** A round's last good line for each URL, as `adapt` gives it back. */
export async function* baselineLinesOf(
  { pages, stale }: RoundFiles,
  adapt: (line: BaselineLine) => BaselineLine = (line) => line,
): AsyncGenerator<string> {
  const staleIndex = stale === undefined ? undefined : await LineTable.open(stale);
  try {
    const answered = staleIndex && new TextSet(staleIndex.cache);
    let text = '';
    for (const visit of visitsIn(join(pages, PAGES_FILE))) {
      const lastGood = staleIndex?.find(visit.url);
      if (lastGood !== undefined) answered?.add(visit.url);
      text += lineOf(adapt(lastGood === undefined ? visit : { ...lastGood, failure: visit }));
      if (text.length < WRITE_BYTES) continue;
      yield text;
      text = '';
    }
    yield text;
    for (const line of stale === undefined ? [] : linesIn(join(stale, PAGES_FILE))) {
      if (!answered?.has(headOf(line).url)) yield lineOf(adapt({ ...JSON.parse(line), isUnreached: true }));
    }
  } finally {
    await staleIndex?.close();
  }
}

function* visitsIn(path: string): Generator<Visit> {
  let number = 0;
  for (const line of linesIn(path)) {
    number++;
    try {
      yield JSON.parse(line);
    } catch {
      throw new TrawlError(
        `Line ${number} of ${path} is damaged, so nothing can be compared with it. Remove that line.`,
      );
    }
  }
}

/** For workers on the machine that holds `folder`. */
export async function openBaseline(folder: string): Promise<Baseline> {
  const index = await LineTable.open(folder);
  return { find: async (url) => index.find(url), close: () => index.close() };
}

/** Lends `use` every line of a baseline, as it is written. */
export function withBaselineLines(
  folder: string,
  use: (lines: Iterable<{ url: string; line: Uint8Array }>) => Promise<void>,
): Promise<void> {
  return LineTable.read(folder, (index) => {
    function* lines(): Generator<{ url: string; line: Uint8Array }> {
      for (let line = 0; line < index.count; line++) yield { url: index.head(line).url, line: index.bytes(line) };
    }
    return use(lines());
  });
}
