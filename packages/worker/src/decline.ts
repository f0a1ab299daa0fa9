import { type Member, type Plan, type StoredCrawl, sleep } from '@trawl/core';
import type { Worker } from './worker.ts';

const ATTEND_MS = 1000;

export function lacksHandler(plan: Plan, worker: Pick<Worker, 'handler'>): boolean {
  return plan.handler !== undefined && plan.handler !== worker.handler;
}

/**
 * Does no work on a crawl, but stays on its list of members, so that `trawl status` can show why. It lasts until the
 * run ends, `signal` aborts or `stillHolds` is false. Without a `fault`, the reason is the crawl's handler.
 */
export async function decline(
  { frontier }: StoredCrawl,
  worker: Worker,
  reason: { fault?: string; stillHolds(): boolean | Promise<boolean> },
  signal: AbortSignal,
): Promise<void> {
  const member: Member = { id: worker.id, role: 'declined', fault: reason.fault };
  while (!signal.aborted && !(await frontier.attend(member)).ended && (await reason.stillHolds())) {
    await sleep(worker.clock, ATTEND_MS, signal);
  }
  await frontier.leave(member);
}
