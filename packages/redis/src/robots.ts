import type { FetchedRobots, RobotsLookup, RobotsRecord, RobotsStore } from '@trawl/core';
import type { ShardKeys } from './shard-keys.ts';

/** Most hosts forbid nothing, and one character stands for their record. */
const NO_RULES = JSON.stringify({ kind: 'rules', rules: { rules: [], sitemaps: [] } } satisfies RobotsRecord);
const NO_RULES_MARK = '-';

export type LookupReply = [record: string, freshMs: number, mine: number];

export function lookupOf([stored, freshMs, mine]: LookupReply): RobotsLookup {
  const record = stored === '' ? undefined : JSON.parse(stored === NO_RULES_MARK ? NO_RULES : stored);
  return { record, freshMs, mine: mine === 1 };
}

export function putArguments({ origin, record, freshMs }: FetchedRobots): object {
  const json = JSON.stringify(record);
  // JSON within JSON, so that the script need not decode the rules, and a lone surrogate in one cannot stop it.
  return { origin, freshMs, record: json === NO_RULES ? NO_RULES_MARK : json };
}

export function redisRobots(keys: ShardKeys): RobotsStore {
  return {
    lookUp: async (origin, token) => lookupOf(await keys.run<LookupReply>('lookUpRobots', { origin, token })),
    put: async (fetched) => void (await keys.run('putRobots', putArguments(fetched))),
  };
}
