import type { Failure, Page, Processed } from '@trawl/core';
import type { CheerioAPI } from 'cheerio';
import type { Document } from 'domhandler';
import { pageFactsOf } from './audit/page-facts.ts';
import { toData } from './data.ts';
import { extract } from './extract.ts';
import { metadataOf } from './metadata.ts';
import { addHandlerError, once, type PageTask, type Read, STEPS, type Step, unreadable } from './page-task.ts';
import { noteGarbage } from './threads/garbage.ts';
import { NO_ACTIVITY, serve, setActivity } from './threads/protocol.ts';
import { isShortage } from './threads/shortage.ts';
import { loadTreeParser } from './tree.ts';
import { exchangeRecords } from './warc/records.ts';

const LARGE_PAGE_BYTES = 1024 * 1024;

const treeParser = once(loadTreeParser);
const markdownConverter = once(() => import('./markdown/convert.ts'));

/** Makes this thread one that processes pages. */
export function servePages(read: Read): void {
  serve(async (task: PageTask): Promise<Processed | Failure> => {
    const { job } = task;
    const response = runStep(task, 'read', () => read(job.raw, task.readOptions));
    if (response.kind === 'failed') return unreadable(job.raw, response);
    const { body, page } = response;
    if (body.length > LARGE_PAGE_BYTES) noteGarbage(body.length);
    const processed: Processed = { kind: 'processed', bytes: body.length, page };
    if (task.warc) processed.warc = exchangeRecords(job, body);
    const needsTree =
      page !== undefined &&
      (task.extract.length > 0 || task.metadata || task.audit || task.markdown || task.hashesText);
    const html = needsTree ? (response.html() ?? body.toString()) : '';
    response.release();
    return needsTree ? { ...processed, ...(await readTree(task, html, page)) } : processed;
  });
}

type TreeContent = Pick<
  Processed,
  'data' | 'meta' | 'audit' | 'markdown' | 'markdownHash' | 'textHash' | 'handlerError'
>;

async function readTree(task: PageTask, html: string, page: Page): Promise<TreeContent> {
  const parseTree = await treeParser();
  const converter = task.markdown || task.hashesText ? await markdownConverter() : undefined;
  const tree = once(() => runStep(task, 'parse', () => parseTree(html)));
  const content: TreeContent = {};

  function onTree<T>(step: Step, work: ($: CheerioAPI) => T): T | undefined {
    try {
      const $ = tree();
      return runStep(task, step, () => work($));
    } catch (error) {
      if (isShortage(error)) throw error;
      addHandlerError(content, step, error);
      return undefined;
    }
  }

  if (task.extract.length > 0) content.data = onTree('--extract', ($) => toData(extract($, task.extract, task.items)));
  if (task.metadata) content.meta = onTree('--metadata', ($) => toData(metadataOf($)));
  const { url } = task.job;
  if (task.audit)
    content.audit = onTree('--audit', ($) => pageFactsOf($.root()[0] as Document, task.job.raw.url, page.base));
  // The last two remove from a tree what is not content, so each needs one of its own.
  if (converter && task.hashesText) {
    const { handlerError } = content;
    content.textHash = onTree('--markdown', ($) =>
      converter.mainTextHash(task.markdown ? parseTree(html) : $, { url, title: page.title }, task.selectors),
    );
    // Nobody asked for the text, so a page without its hash has no fault, and is compared by its bytes.
    content.handlerError = handlerError;
  }
  if (!converter || !task.markdown) return content;
  const file = onTree('--markdown', ($) => converter.toMarkdown($, url, page, task.selectors));
  return { ...content, ...file };
}

function runStep<T>({ failedSteps }: PageTask, step: Step, work: () => T): T {
  if (failedSteps[step] !== undefined) throw new Error(failedSteps[step]);
  setActivity(STEPS.indexOf(step) + 1);
  try {
    return work();
  } finally {
    setActivity(NO_ACTIVITY);
  }
}
