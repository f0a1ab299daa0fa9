import type { Plan } from '@trawl/core';
import { dropCookies, mayHaveCookies } from './cookies.ts';
import { readPlan } from './runs.ts';
import type { Shards } from './shard-keys.ts';
import { readSnapshot } from './snapshot.ts';

/**
 * Deletes the credentials and the cookie jars of a crawl that has finished. One that was cancelled or stopped by a limit
 * keeps them for the workers that resume it. Safe to repeat, so whoever sees the end calls it.
 */
export async function dropCredentialsIfFinished(shards: Shards): Promise<void> {
  const { ended, sealed, waiting, busy, parkedHosts } = await readSnapshot(shards);
  if (!ended || !sealed || waiting + busy + parkedHosts > 0) return;
  const copies = await Promise.all(shards.map(async (shard) => ({ shard, ...(await readPlan(shard)) })));
  if (copies.some(({ state }) => state.endedAt === 0)) return;
  const holders = copies.filter(({ plan }) => hasCredentials(JSON.parse(plan)));
  if (holders.length > 0 || (await mayHaveCookies(shards))) await dropCookies(shards);
  for (const { shard, state, plan } of holders) {
    const without = JSON.stringify({ ...JSON.parse(plan), credentials: undefined });
    await shard.run('dropCredentials', { run: state.run }, [plan, without]);
  }
}

const hasCredentials = (plan: Plan): boolean => plan.credentials !== undefined && plan.credentialFlags.length > 0;
