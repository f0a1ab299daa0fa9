import {
  type Attempt,
  cookieBounce,
  handBack,
  isLastThrottle,
  isThrottle,
  judge,
  judgeRetry,
  judgeRobots,
  judgeThrottle,
  judgeUnasked,
  type Lease,
  leadsToSitemaps,
  purposeOf,
  type RobotsRecord,
  type Rules,
  refund,
  type Url,
  type Verdict,
  withSiteSitemaps,
} from '@trawl/core';
import type { HostClient, Sent } from './host-client.ts';
import type { Finished } from './pipeline.ts';

/** The steps of a visit. Each gives nothing if the turn ends first, and the lease is then handed back. */
export interface VisitSteps {
  robotsFor(url: Url): Promise<RobotsRecord | undefined>;
  client: HostClient;
  processAndStore(lease: Lease, attempt: Attempt): Promise<Finished | undefined>;
}

/** One lease's way to its verdict: robots.txt, the request, the processor and the sink. */
export async function visit(lease: Lease, rules: Rules, steps: VisitSteps): Promise<Verdict> {
  const unasked = judgeUnasked(lease, rules);
  if (unasked) return unasked;

  const { ignoreRobots } = rules.settings;
  const findsSitemaps = leadsToSitemaps(lease, rules.settings);
  if (ignoreRobots && !findsSitemaps) return fetchAndJudge(lease, rules, steps);

  const robots = await steps.robotsFor(lease.url);
  if (robots === undefined) return handBack(lease);
  const forbidden = ignoreRobots ? undefined : judgeRobots(lease, robots);
  const verdict = forbidden ?? (await fetchAndJudge(lease, rules, steps));
  return findsSitemaps ? withSiteSitemaps(verdict, robots, rules) : verdict;
}

async function fetchAndJudge(lease: Lease, rules: Rules, steps: VisitSteps): Promise<Verdict> {
  const { client } = steps;
  if (isLastThrottle(lease) && client.hasAnswered) {
    // `throttled` is only for a host that answers others, and there may be no other URL to show that.
    const isUp = await client.probe(lease.url);
    if (!isUp) return isUp === undefined ? handBack(lease) : refund(lease, client.pausedMs);
  }

  const sent = await fetch(lease, client);
  if (sent === undefined) return handBack(lease);
  try {
    const { outcome } = sent;
    const isError = outcome.kind !== 'answer' || outcome.status >= 400;
    const retry = isError ? await judgeError(lease, sent, client, rules) : undefined;
    if (retry) return retry;

    const finished = await steps.processAndStore(lease, sent);
    if (finished === undefined) return handBack(lease);
    const { attempt, kept } = finished;
    // A body that was cut short may show only now that it has been decompressed.
    const retryOfBody = attempt.outcome.kind === 'failed' ? judgeRetry(lease, attempt.outcome, rules) : undefined;
    return retryOfBody ?? judge(lease, attempt, kept, rules);
  } finally {
    sent.release();
  }
}

async function fetch(lease: Lease, client: HostClient): Promise<Sent | undefined> {
  const { url, note } = lease;
  const purpose = purposeOf(lease);
  const sent = await client.fetch(
    { url, purpose, cookies: note.cookies },
    { wasThrottled: note.recoveries !== undefined },
  );
  const bounce = sent && cookieBounce(lease, sent.outcome);
  if (!bounce) return sent;
  sent.release();
  const second = await client.followUp({ ...bounce, purpose });
  return second && { ...second, finalUrl: bounce.url };
}

/** The verdict on an error that is not to be recorded, because the URL gets another try or the host is at fault. */
async function judgeError(lease: Lease, sent: Sent, client: HostClient, rules: Rules): Promise<Verdict | undefined> {
  if (isThrottle(sent.outcome)) return judgeThrottle(lease, client.health, client.hasAnswered);
  const retry = judgeRetry(lease, sent.outcome, rules);
  const blame = await client.blame(lease.url, sent, { isLastTry: retry === undefined });
  if (blame === 'host') return refund(lease, client.pausedMs);
  return blame === 'unknown' ? handBack(lease) : retry;
}
