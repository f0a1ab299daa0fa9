import type { StoredState } from '@trawl/core';

/**
 * Pages that a shard gives back still count as its own for this long. If its master fails first, the replica may not
 * have heard of the return, and would spend them.
 */
export const RETURNED_PAGES_HELD_MS = 3000;

/** One shard, as a pass over all of them finds it. */
export interface ShardView {
  state: StoredState;
  /** Some host is due, or is still to be woken. */
  hasDueHosts: boolean;
  /** Its allowance before it last gave pages back, until `RETURNED_PAGES_HELD_MS` have passed. Otherwise 0. */
  formerAllowance: number;
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);
const unspentOf = ({ state }: ShardView): number => Math.max(0, state.allowance - state.paid);

export const heldBy = ({ state, formerAllowance }: ShardView): number =>
  Math.max(state.allowance, state.paid, formerAllowance);

function wantsPages({ state, hasDueHosts }: ShardView): boolean {
  // `fetchable` may be too low until every site has been looked at.
  return state.busy > 0 || hasDueHosts || (state.starved && (state.fetchable > 0 || state.rescanning));
}

/**
 * Each shard's next allowance: how many pages it may have paid for in all. What is free is the limit less what the
 * shards hold, as they say themselves: a ledger could be lost apart from the loans.
 */
export function lendPages(views: ShardView[], maxPages: number): number[] {
  const shards = views.map((view) => {
    const { allowance, paid, starved } = view.state;
    return { allowance, paid, starved, held: heldBy(view), unspent: unspentOf(view), wants: wantsPages(view) };
  });
  const wanting = shards.filter(({ wants }) => wants);
  const idle = shards.filter(({ wants }) => !wants);
  const pagesLeft = maxPages - sum(shards.map(({ paid }) => paid));

  // A shard that lost its last writes may have an allowance back that has since been lent to another.
  let excess = sum(shards.map(({ unspent }) => unspent)) - Math.max(0, pagesLeft);
  if (excess > 0) {
    for (const shard of [...idle, ...wanting]) {
      const cut = Math.min(excess, shard.unspent);
      shard.allowance -= cut;
      excess -= cut;
    }
    return shards.map(({ allowance }) => allowance);
  }

  // Half of what is left is lent, so blocks shrink towards the end and some stays free for a shard that gets work later.
  const block = Math.ceil(Math.max(0, pagesLeft) / (2 * Math.max(1, wanting.length)));
  let free = Math.max(0, maxPages - sum(shards.map(({ held }) => held)));
  let isShort = false;
  for (const shard of wanting.toSorted((a, b) => Number(b.starved) - Number(a.starved))) {
    if (2 * shard.unspent >= block) continue;
    const allowance = Math.min(shard.paid + block, shard.held + free);
    isShort ||= allowance < shard.paid + block;
    if (allowance <= shard.paid) continue;
    free -= Math.max(0, allowance - shard.held);
    shard.allowance = allowance;
  }
  if (isShort) {
    for (const shard of shards) shard.allowance = Math.min(shard.allowance, shard.paid + (shard.wants ? block : 0));
  }
  return shards.map(({ allowance }) => allowance);
}

/** Whether no shard has a request under way, or one still to make. Links between shards may still be on their way. */
export function areAllIdle(views: ShardView[], maxPages: number): boolean {
  const isBudgetSpent = maxPages >= 0 && sum(views.map(({ state }) => state.paid)) >= maxPages;
  return views.every((view) => {
    const { leased, stop, sealed, busy, rescanning } = view.state;
    if (leased > 0) return false;
    if (stop !== '') return true;
    return sealed && busy === 0 && (isBudgetSpent || !(rescanning || wantsPages(view)));
  });
}
