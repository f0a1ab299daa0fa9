import type { Processed } from '@trawl/core';
import { collectIfHeapIsLarge, noteGarbage } from '@trawl/threads/garbage';
import { NO_ACTIVITY, serve, setActivity } from '@trawl/threads/protocol';
import { exchangeRecords } from '@trawl/warc/records';
import { needsNewThread } from '../files/wasm.ts';
import { packLinks } from './packed-links.ts';
import { type PageTask, PHASES, type Phase, type Read, type ThreadReply, unreadable } from './page-task.ts';
import { runSteps } from './run-steps.ts';

const LARGE_PAGE_BYTES = 1024 * 1024;
/** Dense markup takes 40 times its size while it is converted, so a few such pages at once would fill a worker. */
const LARGE_TREE_BYTES = 2 * 1024 * 1024;

let activity = NO_ACTIVITY;

/** Makes this thread one that processes pages. */
export function servePages(read: Read): void {
  serve(async (task: PageTask): Promise<ThreadReply> => {
    const { job } = task;
    const response = inPhase(task, 'read', () => read(job.raw, task.readOptions));
    if (response.kind === 'failed') return unreadable(job.raw, response);
    const { body, page } = response;
    // `release` frees a decompressed page, but not the copies that readers and charsets make.
    const isFreed = response.utf8 === body && response.reader === undefined;
    const garbageBytes = isFreed ? job.raw.body.length : body.length;
    if (garbageBytes > LARGE_PAGE_BYTES) noteGarbage(garbageBytes);
    const hasSteps = page !== undefined && task.steps.length > 0;
    if (hasSteps && body.length > LARGE_TREE_BYTES && !task.isAlone) {
      response.release();
      return { kind: 'large' };
    }
    const processed: Processed = { kind: 'processed', bytes: body.length, page };
    if (task.warc) processed.warc = exchangeRecords(job, body);
    if (hasSteps) {
      await runSteps(task, { page, body: response.utf8 ?? body, reader: response.reader }, processed, (phase, work) =>
        inPhase(task, phase, work),
      );
    }
    response.release();
    if (body.length > LARGE_TREE_BYTES) collectIfHeapIsLarge();
    if (response.reader !== undefined && needsNewThread()) processed.endsThread = true;
    return withPackedLinks(processed);
  });
}

function withPackedLinks(processed: Processed): ThreadReply {
  const { page } = processed;
  return page === undefined
    ? processed
    : { ...processed, page: { ...page, links: [] }, pageLinks: packLinks(page.links) };
}

/** Shows the pool which phase is running, so that it can leave out one that hangs. Phases may nest. */
function inPhase<T>({ failedPhases }: PageTask, phase: Phase, work: () => T): T {
  if (failedPhases[phase] !== undefined) throw new Error(failedPhases[phase]);
  const outer = activity;
  const leave = (): void => enter(outer);
  enter(PHASES.indexOf(phase) + 1);
  let result: T | undefined;
  try {
    result = work();
    return result;
  } finally {
    if (result instanceof Promise) result.then(leave, leave);
    else leave();
  }
}

function enter(next: number): void {
  activity = next;
  setActivity(next);
}
