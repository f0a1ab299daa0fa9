import type { StoredState } from '@trawl/core';
import { Cluster } from 'ioredis';
import { areAllIdle, heldBy, lendPages, type ShardView } from './balance-policy.ts';
import { type InboxCursor, parseCursor } from './relay.ts';
import { copyRoots, keeperOf } from './root-copies.ts';
import { adoptPlan, readPlan } from './runs.ts';
import type { ShardKeys } from './shard-keys.ts';

/**
 * The most pages that each shard may hold. Most shards record it before any is lent more, so whichever majority
 * answers later knows what to keep back for the others.
 */
interface Loans {
  run: number;
  ballot: number;
  held: number[];
}

interface Polled extends ShardView {
  index: number;
  keys: ShardKeys;
  /** The highest ballot that the shard had seen before this pass. */
  ballot: number;
  outbox: { count: number; lastId: string };
  /** By sender. */
  inbox: Map<number, InboxCursor>;
  loans: Loans | undefined;
  /** How many of another shard's roots it keeps; -1 before its first whole copy. */
  copiedRoots: number;
}

interface Pass {
  /** Of the shards that answered, which are more than half. */
  polls: Polled[];
  isWhole: boolean;
  ballot: number;
  /** The shard with the latest plan. */
  newest: Polled;
}

/** What balance.lua is to change on one shard. */
interface Decision {
  allowance: number | undefined;
  stop: StoredState['stop'] | undefined;
  elsewhere: StoredState['elsewhere'];
  isOver: boolean;
}

/**
 * Decides what no shard can decide alone, in passes of two halves: read every shard, then tell each what follows.
 * The crawl has ended when every shard was idle and every outbox delivered in the first half, and no shard had been
 * given anything by the second. All else needs only most of the shards.
 */
export class Balancer {
  readonly #shards: ShardKeys[];
  /** By shard: the one that keeps a copy of its roots. */
  readonly #keepers: ShardKeys[];
  #ballot = 0;

  constructor(shards: ShardKeys[]) {
    this.#shards = shards;
    this.#keepers = shards.map((shard) => keeperOf(shard, shards));
  }

  /** Gives the shards that it changed. */
  async balance(): Promise<number[]> {
    const pass = await this.#beginPass();
    if (pass === undefined || pass.polls.every(({ state }) => state.endedAt > 0)) return [];
    const { polls, ballot, newest } = pass;
    const lagging = laggingIn(pass);
    if (lagging.length > 0) {
      const copy = await readPlan(newest.keys);
      await Promise.all(lagging.map(({ keys }) => adoptPlan(keys, copy)));
      return lagging.map(({ index }) => index);
    }

    const decisions = decide(pass, await this.#lend(pass));
    const changed = await Promise.all(polls.map((poll, at) => apply(poll, decisions[at] as Decision, ballot)));
    await this.#copyRoots(pass);
    return polls.filter((_, at) => changed[at]).map(({ index }) => index);
  }

  /** Stores what lets the crawl go on without a node, in case one goes down before any worker has made a pass. */
  async prepareForOutage(): Promise<void> {
    const pass = await this.#beginPass();
    if (pass === undefined || !pass.isWhole || laggingIn(pass).length > 0) return;
    if (pass.newest.state.limits.maxPages >= 0) await this.#recordLoans(pass, pass.polls.map(heldBy));
    await this.#copyRoots(pass);
  }

  async #beginPass(): Promise<Pass | undefined> {
    // A process's first ballot is likely to be too low, and shows how high the next must be.
    return (await this.#pollAll()) ?? (await this.#pollAll());
  }

  /** Gives nothing unless most shards answered, and all those took this pass for the latest. */
  async #pollAll(): Promise<Pass | undefined> {
    const ballot = ++this.#ballot;
    const replies = await Promise.all(this.#shards.map((keys, index) => poll(keys, index, ballot)));
    const polls = replies.filter((one) => one !== undefined);
    const highest = Math.max(...polls.map((one) => one.ballot));
    this.#ballot = Math.max(this.#ballot, highest);
    if (!this.#isMajority(polls.length) || highest >= ballot) return undefined;
    const newest = polls.reduce((best, one) => (one.state.revision > best.state.revision ? one : best));
    return { polls, isWhole: polls.length === replies.length, ballot, newest };
  }

  #isMajority(count: number): boolean {
    return 2 * count > this.#shards.length;
  }

  /** Gives the next allowance of each shard that answered, or none if they are to stay. */
  async #lend(pass: Pass): Promise<number[]> {
    const { polls, isWhole, newest } = pass;
    const { maxPages } = newest.state.limits;
    if (maxPages < 0 || polls.some(({ state }) => state.stop !== '')) return [];
    const loans = latestLoansIn(pass);
    if (!isWhole && loans === undefined) return [];

    const held = this.#shards.map((_, index) => loans?.held[index] ?? 0);
    const away = held.filter((_, index) => !polls.some((one) => one.index === index));
    const allowances = lendPages(polls, maxPages - away.reduce((sum, pages) => sum + pages, 0));
    if (polls.every(({ state }, at) => (allowances[at] as number) <= state.allowance)) return allowances;
    for (const [at, one] of polls.entries()) held[one.index] = Math.max(heldBy(one), allowances[at] as number);
    return (await this.#recordLoans(pass, held)) ? allowances : [];
  }

  /** Says whether most shards did. */
  async #recordLoans({ polls, ballot, newest }: Pass, held: number[]): Promise<boolean> {
    const { run } = newest.state;
    const named = { ballot, run, loans: JSON.stringify({ run, ballot, held } satisfies Loans) };
    const replies = await Promise.all(
      polls.map(({ keys }) => keys.ifReachable(() => keys.evaluate<number>('recordLoans', named))),
    );
    return this.#isMajority(replies.filter((reply) => reply === 1).length);
  }

  async #copyRoots({ polls, newest }: Pass): Promise<void> {
    if (!(newest.keys.connection.client instanceof Cluster)) return;
    for (const { index, keys, state } of polls) {
      const keeper = polls.find((one) => one.keys === this.#keepers[index]);
      if (keeper === undefined || !state.sealed || keeper.copiedRoots >= state.rootCount) continue;
      await copyRoots(keys, keeper.keys, Math.max(0, keeper.copiedRoots));
    }
  }
}

const laggingIn = ({ polls, newest }: Pass): Polled[] =>
  polls.filter(({ state }) => state.sealed && state.revision < newest.state.revision);

/** Those of an earlier run are of no use: without a page limit, its shards spent what nobody recorded. */
function latestLoansIn({ polls, newest }: Pass): Loans | undefined {
  const current = polls.flatMap(({ loans }) => (loans?.run === newest.state.run ? [loans] : []));
  return current.sort((one, other) => other.ballot - one.ballot)[0];
}

async function poll(keys: ShardKeys, index: number, ballot: number): Promise<Polled | undefined> {
  type Reply = [number, string, number, number, number, string, string[], string | null, number];
  const reply = await keys.ifReachable(() => keys.evaluate<Reply>('poll', { ballot }));
  if (reply === undefined) return undefined;
  const [earlierBallot, state, hasDueHosts, formerAllowance, count, lastId, pairs, loans, copiedRoots] = reply;
  const inbox = new Map<number, InboxCursor>();
  for (let at = 0; at < pairs.length; at += 2) inbox.set(Number(pairs[at]), parseCursor(pairs[at + 1]));
  return {
    index,
    keys,
    ballot: earlierBallot,
    state: JSON.parse(state),
    hasDueHosts: hasDueHosts === 1,
    formerAllowance,
    outbox: { count, lastId },
    inbox,
    loans: loans === null ? undefined : JSON.parse(loans),
    copiedRoots,
  };
}

function decide({ polls, isWhole, newest }: Pass, allowances: number[]): Decision[] {
  const { limits } = newest.state;
  const stop = polls.find(({ state }) => state.stop !== '')?.state.stop;
  const isOver = isWhole && areAllIdle(polls, limits.maxPages) && areAllDelivered(polls);
  const waiting = polls.reduce((sum, { state }) => sum + state.waiting, 0);
  const fetchable = polls.reduce((sum, { state }) => sum + state.fetchable, 0);
  function elsewhereOf(state: StoredState): Decision['elsewhere'] {
    if (limits.maxFrontier < 0) return undefined;
    return isWhole ? { waiting: waiting - state.waiting, fetchable: fetchable - state.fetchable } : state.elsewhere;
  }
  return polls.map(({ state }, at) => ({
    allowance: allowances[at] === state.allowance ? undefined : allowances[at],
    stop: state.stop === '' ? stop : undefined,
    elsewhere: elsewhereOf(state),
    isOver,
  }));
}

/** A shard that is not sealed takes no links. It is idle only if it was cancelled, and gets them in the next run. */
function areAllDelivered(polls: Polled[]): boolean {
  return polls.every(({ outbox }, sender) =>
    polls.every(({ state, inbox }, receiver) => {
      const { count, lastId } = inbox.get(sender) ?? parseCursor();
      return receiver === sender || !state.sealed || (count === outbox.count && lastId === outbox.lastId);
    }),
  );
}

/** Says whether the shard's sweepers have something new to look at. */
async function apply({ keys, state }: Polled, decision: Decision, ballot: number): Promise<boolean> {
  const { allowance, stop, elsewhere, isOver } = decision;
  const movesEnd = isOver !== state.endedAt > 0;
  const isFrontierStale =
    elsewhere?.waiting !== state.elsewhere?.waiting || elsewhere?.fetchable !== state.elsewhere?.fetchable;
  if (allowance === undefined && stop === undefined && !movesEnd && !isFrontierStale) return false;
  const named = { ballot, run: state.run, changes: state.changes, ...decision };
  const applied = await keys.ifReachable(() => keys.evaluate<number>('balance', named));
  return applied === 1 && (movesEnd || stop !== undefined || (allowance !== undefined && state.starved));
}
