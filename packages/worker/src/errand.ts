import {
  handBack,
  isThrottle,
  judge,
  judgeRetry,
  judgeThrottle,
  judgeUnasked,
  type Kept,
  type Lease,
  MOST_THROTTLES,
  markOf,
  type Recorded,
  type RobotsRecord,
  refund,
  robotsAllow,
  siteSitemaps,
  Tier,
  tierOf,
  unanswered,
  type Verdict,
  visitDepth,
  type WebRequest,
} from '@trawl/core';
import type { Line, Sent } from './line.ts';
import type { OutageWatch } from './outage-watch.ts';
import type { RobotsDesk } from './robots-desk.ts';
import type { Shift } from './shift.ts';

export interface Errand {
  shift: Shift;
  line: Line;
  robots: RobotsDesk;
  outages: OutageWatch;
}

/** One lease's way to its verdict: robots.txt, the gate, the request, and what to make of the answer. */
export async function runErrand(lease: Lease, errand: Errand): Promise<Verdict> {
  const { view } = errand.shift;
  const { ignoreRobots, sitemaps } = view.settings;
  const unasked = judgeUnasked(lease, view);
  if (unasked) return unasked;

  const findsSitemaps = sitemaps && tierOf(lease.rank) === Tier.linked && !lease.sitemap;
  const record = ignoreRobots && !findsSitemaps ? null : await errand.robots.recordFor(lease.url);
  if (record === undefined) return handBack(lease);
  const verdict = (record && !ignoreRobots && forbidden(lease, record)) || (await request(lease, errand));

  if (findsSitemaps && verdict.kind === 'record' && verdict.visit && verdict.visit.outcome !== 'redirect') {
    if (record?.kind === 'rules' || ignoreRobots) {
      verdict.found.push(siteSitemaps(lease.url, record?.kind === 'rules' ? record.rules.sitemaps : [], view));
    }
  }
  return verdict;
}

function forbidden(lease: Lease, record: RobotsRecord): Recorded | undefined {
  switch (record.kind) {
    case 'rules':
      return robotsAllow(record.rules, lease.url) ? undefined : unanswered(lease, 'skipped', { reason: 'robots' });
    case 'unreachable':
      return unanswered(lease, 'skipped', { reason: 'robots-unreachable' });
    case 'private-address':
      return unanswered(lease, 'skipped', { reason: 'private-address' });
    case 'failed':
      return unanswered(lease, 'failed', { reason: record.reason, detail: record.detail, attempts: record.attempts });
  }
}

function purposeOf(lease: Lease): WebRequest['purpose'] {
  if (lease.sitemap) return 'sitemap';
  if (lease.note.seed) return 'seed';
  return tierOf(lease.rank) >= Tier.asset ? 'check' : 'page';
}

async function request(lease: Lease, errand: Errand): Promise<Verdict> {
  const { shift, line, outages } = errand;
  const { view } = shift;
  if (lease.note.throttles === MOST_THROTTLES - 1 && line.memory.answered) {
    // `throttled` is only for a host that answers others, and there may be no other URL to show that.
    const isUp = await outages.isHostUp(lease.url);
    if (!isUp) return isUp === undefined ? handBack(lease) : refund(lease, line.gate.permits.pausedMs);
  }
  let sent = await line.send(lease.url, purposeOf(lease), lease.note, false);
  if (sent?.outcome.kind === 'redirect') sent = await bounce(lease, sent, errand);
  if (sent === undefined) return handBack(lease);

  const { outcome } = sent;
  if (isThrottle(outcome)) {
    const retry = judgeThrottle(lease, line.gate.permits.health, line.memory.answered);
    if (retry) return retry;
  } else if (outcome.kind !== 'answer' || outcome.status >= 400) {
    const retry = judgeRetry(lease, outcome, view);
    const blame = await outages.blame(lease.url, sent, retry === undefined);
    if (blame === 'host') return refund(lease, line.gate.permits.pausedMs);
    if (blame === 'unknown') return handBack(lease);
    if (retry) return retry;
  }
  return judge(lease, sent, await keep(lease, sent, shift), view);
}

/** A hop that sets a cookie and points back into its chain would find its target already seen, so it is followed here. */
async function bounce(lease: Lease, sent: Sent, { line }: Errand): Promise<Sent | undefined> {
  const { outcome } = sent;
  if (outcome.kind !== 'redirect' || outcome.to === undefined || !outcome.cookies) return sent;
  const target = outcome.to;
  // The chain's first URL was asked for without cookies, so for it any are new.
  const position = target === lease.url ? Number.POSITIVE_INFINITY : (lease.note.chain?.indexOf(markOf(target)) ?? -1);
  if (position < 0 || (position > 0 && outcome.cookies === lease.note.cookies)) return sent;
  const second = await line.followUp(target, purposeOf(lease), outcome.cookies);
  return second && { ...second, finalUrl: target };
}

async function keep(lease: Lease, sent: Sent, { view }: Shift): Promise<Kept | undefined> {
  const { outcome, fetchedAt } = sent;
  if (!('raw' in outcome) || !outcome.raw) return undefined;
  try {
    const done = await view.keep.processor.process({
      raw: outcome.raw,
      url: lease.url,
      depth: visitDepth(lease),
      fetchedAt,
    });
    if (done?.kind !== 'processed') {
      if (done) sent.outcome = done;
      return undefined;
    }
    outcome.bytes = done.bytes ?? outcome.bytes;
    if (outcome.kind === 'answer') outcome.page = done.page;
    return { ...done, ...(await view.keep.sink.store(lease.url, done)) };
  } finally {
    outcome.release?.();
  }
}
