import {
  BATCH_ID_LENGTH,
  FEW_TURNS,
  FIRST_RANK_PAST_SEEDS,
  HOSTS_WOKEN_AT_ONCE,
  LANE_OFFER_MS,
  LEASE_MS,
  LOSSES_UNTIL_ALONE,
  MAX_SITEMAPS,
  MEMBER_MS,
  NO_DEPTH,
  OFFER_MS,
  OUTBOX_KEPT_MS,
  PLENTY_HOSTS_PER_WORKER,
  rankText,
  SITES_RESCANNED_AT_ONCE,
  SITES_WOKEN_AT_ONCE,
  SLOW_LEASE_MS,
  SPARE_SITEMAPS,
  STATE_VERSION,
  WRITER_LEASE_MS,
} from '@trawl/core';
import { RETURNED_PAGES_HELD_MS } from './balance-policy.ts';
import { MARK_BYTES } from './digests.ts';
import add from './lua/add.lua';
import addSegment from './lua/add-segment.lua';
import adopt from './lua/adopt.lua';
import balance from './lua/balance.lua';
import cancel from './lua/cancel.lua';
import copyRoots from './lua/copy-roots.lua';
import create from './lua/create.lua';
import deliver from './lua/deliver.lua';
import drop from './lua/drop.lua';
import dropCredentials from './lua/drop-credentials.lua';
import exchange from './lua/exchange.lua';
import hosts from './lua/hosts.lua';
import leaseLog from './lua/lease-log.lua';
import lookUpRobots from './lua/look-up-robots.lua';
import allowance from './lua/modules/allowance.lua';
import block from './lua/modules/block.lua';
import blocks from './lua/modules/blocks.lua';
import claim from './lua/modules/claim.lua';
import due from './lua/modules/due.lua';
import enqueue from './lua/modules/enqueue.lua';
import incoming from './lua/modules/incoming.lua';
import leases from './lua/modules/leases.lua';
import log from './lua/modules/log.lua';
import order from './lua/modules/order.lua';
import queue from './lua/modules/queue.lua';
import records from './lua/modules/records.lua';
import robots from './lua/modules/robots.lua';
import run from './lua/modules/run.lua';
import seen from './lua/modules/seen.lua';
import shard from './lua/modules/shard.lua';
import slices from './lua/modules/slices.lua';
import poll from './lua/poll.lua';
import putRobots from './lua/put-robots.lua';
import readOutbox from './lua/read-outbox.lua';
import readPlan from './lua/read-plan.lua';
import readQueue from './lua/read-queue.lua';
import readVisits from './lua/read-visits.lua';
import recordLoans from './lua/record-loans.lua';
import renew from './lua/renew.lua';
import requeue from './lua/requeue.lua';
import revise from './lua/revise.lua';
import seed from './lua/seed.lua';
import snapshot from './lua/snapshot.lua';
import start from './lua/start.lua';
import sweep from './lua/sweep.lua';
import trimOutbox from './lua/trim-outbox.lua';
import trimVisits from './lua/trim-visits.lua';
import writeCookies from './lua/write-cookies.lua';
import { PACER_SCRIPTS } from './pacer-scripts.ts';

/** A claim writes the rest of each block that it takes from, so longer ones cost more time than they save room. */
export const MAX_BLOCK_ENTRIES = 16;

const CONSTANTS: Record<string, number | string> = {
  BATCH_ID_LENGTH,
  FEW_TURNS,
  FIRST_RANK_PAST_SEEDS: rankText(FIRST_RANK_PAST_SEEDS),
  MARK_BYTES,
  MAX_BLOCK_ENTRIES,
  MAX_SITEMAPS,
  SPARE_SITEMAPS,
  HOSTS_WOKEN_AT_ONCE,
  LANE_OFFER_MS,
  LEASE_MS,
  LOSSES_UNTIL_ALONE,
  MEMBER_MS,
  NO_DEPTH,
  OFFER_MS,
  OUTBOX_KEPT_MS,
  PARKED_HOSTS_PASSED_AT_ONCE: 128,
  PLENTY_HOSTS_PER_WORKER,
  RETURNED_PAGES_HELD_MS,
  SITES_RESCANNED_AT_ONCE,
  SITES_WOKEN_AT_ONCE,
  SLOW_LEASE_MS,
  STATE_VERSION,
  WRITER_LEASE_MS,
};

const MODULES: Record<string, string> = {
  allowance,
  block,
  blocks,
  claim,
  due,
  enqueue,
  incoming,
  leases,
  log,
  order,
  queue,
  records,
  robots,
  run,
  seen,
  shard,
  slices,
};
const REQUIRE = /require\('(\w+)'\)/g;

/**
 * Redis's Lua has no `require`, so the modules that a script names are put before it, each in a function of its own.
 * Each `constants.NAME` is replaced by its value from core.
 */
function link(script: string): string {
  const linked = new Map<string, string>();
  function addModulesOf(source: string): void {
    for (const [, name = ''] of source.matchAll(REQUIRE)) {
      if (name === 'constants' || linked.has(name)) continue;
      const module = lookUp(MODULES, name);
      addModulesOf(module);
      linked.set(name, `modules.${name} = (function()\n${module}end)()`);
    }
  }
  addModulesOf(script);
  return ['local modules = {}', ...linked.values(), script]
    .join('\n')
    .replace(REQUIRE, 'modules.$1')
    .replace(/\bconstants\.([A-Z]\w*)/g, (_, name: string) => JSON.stringify(lookUp(CONSTANTS, name)));
}

function lookUp<T>(table: Record<string, T>, name: string): T {
  const found = table[name];
  if (found === undefined) throw new TypeError(`A script uses ${name}, which scripts.ts lacks.`);
  return found;
}

export const SCRIPTS = {
  add: link(add),
  addSegment: link(addSegment),
  adopt: link(adopt),
  balance: link(balance),
  cancel: link(cancel),
  copyRoots: link(copyRoots),
  create: link(create),
  deliver: link(deliver),
  drop: link(drop),
  exchange: link(exchange),
  hosts: link(hosts),
  leaseLog: link(leaseLog),
  lookUpRobots: link(lookUpRobots),
  poll: link(poll),
  putRobots: link(putRobots),
  readOutbox: link(readOutbox),
  readPlan: link(readPlan),
  readQueue: link(readQueue),
  readVisits: link(readVisits),
  recordLoans: link(recordLoans),
  renew: link(renew),
  requeue: link(requeue),
  revise: link(revise),
  dropCredentials: link(dropCredentials),
  seed: link(seed),
  snapshot: link(snapshot),
  start: link(start),
  sweep: link(sweep),
  trimOutbox: link(trimOutbox),
  trimVisits: link(trimVisits),
  writeCookies,
  ...PACER_SCRIPTS,
};

export type ScriptName = keyof typeof SCRIPTS;
