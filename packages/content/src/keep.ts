import { messageOf, type Page } from '@trawl/core';
import type { CheerioAPI } from 'cheerio';
import { toData } from './data.ts';
import { extract, parseFields } from './extract.ts';
import type { Fetched, Keep, Kept } from './fetched.ts';
import { runHandler } from './handler.ts';
import type { Handler } from './handler-api.ts';
import { loadMarkdownConverter } from './markdown/convert.ts';
import { MarkdownFiles } from './markdown/files.ts';
import { stopAfter, TIME_LIMITS, type TimeLimits } from './time-limit.ts';
import { loadTreeParser } from './tree.ts';
import { WarcFiles } from './warc/files.ts';
import { loadWarcRecords } from './warc/records.ts';

export interface KeepOptions {
  extract: string[];
  markdown: boolean;
  warc: boolean;
  handler?: Handler;
  /** The crawl's folder on this machine. It is made when there is something to write. */
  folder: string;
  crawl: string;
  workerId: string;
  userAgent: string;
  /** The size at which the next WARC file is begun. */
  warcRollBytes?: number;
  timeLimits?: TimeLimits;
}

const MAX_ERROR_LENGTH = 500;

export async function createKeep(options: KeepOptions): Promise<Keep> {
  const wantsPages = options.extract.length > 0 || options.markdown || options.handler !== undefined;
  const markdownFiles = new MarkdownFiles(options.folder);
  const keepPage = wantsPages ? await loadPageKeeper(options, markdownFiles) : undefined;
  const warc = options.warc ? new WarcFiles(options, await loadWarcRecords(options)) : undefined;
  return {
    async keep(fetched: Fetched): Promise<Kept> {
      // The archive goes first, since a handler can write to the body.
      await warc?.add(fetched);
      const { page } = fetched;
      return page && keepPage ? keepPage({ ...fetched, page }) : {};
    },
    async flush(): Promise<void> {
      await Promise.all([warc?.flush(), markdownFiles.flush()]);
    },
    async close(): Promise<void> {
      await Promise.all([warc?.close(), markdownFiles.flush()]);
    },
  };
}

type KeepPage = (fetched: Fetched & { page: Page }) => Promise<Kept>;

async function loadPageKeeper(options: KeepOptions, markdownFiles: MarkdownFiles): Promise<KeepPage> {
  const { handler, timeLimits = TIME_LIMITS } = options;
  const parseTree = await loadTreeParser();
  const fields = parseFields(options.extract, parseTree);
  const toMarkdown = options.markdown ? await loadMarkdownConverter() : undefined;

  return async (fetched) => {
    const { capture, page, url } = fetched;
    const kept: Kept = {};
    const tree = once(() => stopAfter(timeLimits.busyMs, () => parseTree(capture.html ?? capture.body.toString())));
    const onTree = <T>(step: string, work: ($: CheerioAPI) => T): T | undefined => {
      try {
        const $ = tree();
        return stopAfter(timeLimits.busyMs, () => work($));
      } catch (error) {
        mark(kept, step, error);
        return undefined;
      }
    };

    const extracted = fields.length > 0 && onTree('--extract', ($) => toData(extract($, fields)));
    if (extracted) kept.data = extracted;
    const markdown = toMarkdown && onTree('--markdown', ($) => toMarkdown($, url, page));
    // The handler goes last, since it can change the tree.
    if (handler) {
      try {
        const { data, links } = await runHandler(handler, fetched, tree, timeLimits);
        if (data) kept.data = { ...kept.data, ...data };
        if (links) kept.links = links;
      } catch (error) {
        mark(kept, 'handler', error);
      }
    }
    if (markdown !== undefined) kept.markdown = await markdownFiles.write(url, markdown);
    return kept;
  };
}

/** Remembers a failure too, so that a page that cannot be parsed is tried once. */
function once<T>(make: () => T): () => T {
  let made: { value: T } | { error: unknown } | undefined;
  return () => {
    try {
      made ??= { value: make() };
    } catch (error) {
      made = { error };
    }
    if ('error' in made) throw made.error;
    return made.value;
  };
}

function mark(kept: Kept, step: string, error: unknown): void {
  let message: string;
  try {
    message = `${step}: ${messageOf(error)}`.slice(0, MAX_ERROR_LENGTH);
  } catch {
    message = `${step}: threw a value that has no text`;
  }
  kept.handlerError = kept.handlerError === undefined ? message : `${kept.handlerError}; ${message}`;
}
