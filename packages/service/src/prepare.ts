// Takes a command that runs a crawl through its transition, up to the start of the run. Every check comes before the
// first change.

import {
  type CrawlRequest,
  goesFurther,
  laterPlan,
  missingCredentials,
  newPlan,
  nextPlan,
  type SeedList,
  seed,
  steeredAs,
} from '@trawl/coordinator';
import {
  inField,
  LoginError,
  type LoginSession,
  type Plan,
  type Requeue,
  type Store,
  type StoredCrawl,
  UsageError,
} from '@trawl/core';
import { checkFailRules } from '@trawl/reporter';
import type { Fetch } from '@trawl/web';
import { passwordMissing } from './credentials.ts';
import { type Found, find } from './found.ts';
import * as life from './life.ts';
import { deleteCrawl } from './manage.ts';
import { migrateAddedSeeds, recoverSeeds } from './migrations/seeds.ts';
import { MonitorEntries } from './monitor/entries.ts';
import { accepted, nothingToDo, refusal } from './refusals.ts';
import { checkRendering } from './rendering.ts';
import { attachResults, checkResults, deleteAllResults, isReported, openRound } from './results/effects.ts';
import { markReported, requeue } from './steering.ts';
import type { Context } from './stores.ts';

/** With `seeds` it is `crawl`, with `requeues` it is `retry`, and with neither `refresh` or `resume`. */
export interface RunCommand extends CrawlRequest {
  name: string;
  /** Missing for a detached crawl without a baseline, and otherwise locked by the caller. */
  folder: string | undefined;
  requeues?: Requeue[];
  /** Refuse a run that has nothing to fetch, instead of writing its reports again. */
  mustFetch?: boolean;
  fetch?: Fetch;
}

export interface Prepared {
  crawl: StoredCrawl;
  plan: Plan;
  effects: life.Effect[];
  session?: LoginSession;
  /** Why there is nothing to fetch, if the command hoped for more. */
  unchanged?: UsageError;
  /** How many URLs earlier runs settled; missing for a new round. */
  settledBefore?: number;
}

/** Finds or makes the crawl and seeds it, ready for `start`. */
export async function prepare(store: Store, command: RunCommand, context: Context): Promise<Prepared> {
  const found = await find(store, command.name, { holdsFolder: command.folder !== undefined });
  let crawl = found.stored?.crawl;
  try {
    await migrateAddedSeeds(found);
    const { effects, unchanged: code } = await decide(found, command, context);
    const beginsRound = effects.includes('begin-round');
    const wanted = planFor(found, command, effects, context);
    await checkPlan(wanted, command, context);
    const unchanged = code && nothingToDo(code, found);
    if (unchanged && command.mustFetch) throw unchanged;
    const needsSeeds = beginsRound || found.state.phase === 'seeding';
    const seeds = needsSeeds ? (command.seeds ?? (await storedSeeds(found, wanted, context))) : undefined;

    const session = effects.includes('start-run') ? await firstSession(wanted, command, context) : undefined;

    let plan = wanted;
    if (crawl === undefined || beginsRound) {
      await checkResults(command, context);
      await crawl?.close();
      crawl = undefined;
      if (effects.includes('delete-crawl')) await startOver(found, context);
      if (effects.includes('delete-results')) await deleteAllResults(command, context);
      crawl = await beginRound(found, command, { plan, seeds: seeds as SeedList }, context);
      // Another process may have made the crawl first.
      plan = laterPlan(command.name, await crawl.frontier.plan(), { ...command, given: {} }, store.shared);
    }
    plan = await attachResults({ crawl, store, folder: command.folder }, plan, context);
    if (seeds !== undefined) plan.hasShardWriters = crawl.shards.length > 1 || context.settings.detach || undefined;
    if (seeds !== undefined) await seed(crawl.frontier, { seeds, added: await found.recipe.added() }, plan);
    if (found.state.isReported && !beginsRound) plan.isReported = true;
    if (command.requeues) {
      if (plan.isReported) await markReported(crawl);
      await requeue(crawl, command.requeues);
    }
    const report = needsSeeds ? undefined : found.stored?.report;
    return { crawl, plan, effects, session, unchanged, settledBefore: report && report.fetched + report.skipped };
  } catch (error) {
    await crawl?.close();
    throw error;
  }
}

async function startOver(found: Found, { log }: Context): Promise<void> {
  const hadSchedule = await new MonitorEntries(found.store, found.name).get('schedule');
  await deleteCrawl(found);
  if (hadSchedule) log('warn', `--fresh removed the schedule of "${found.name}". Set it again with "trawl schedule".`);
}

async function decide(found: Found, command: RunCommand, context: Context): Promise<life.Accepted> {
  const { name, state, stored, plan } = found;
  const { settings, log } = context;
  // The plan's mark may outlive the reports, so a round that has ended is judged by what is written.
  if (stored && life.isOver(state)) state.isReported = await isReported(stored, context);
  const missing =
    plan === undefined ? [] : missingCredentials(plan, command.credentials, { logsIn: hasWorkers(context) });
  const facts = {
    lacksCredentials: missing.length > 0,
    goesFurther: stored !== undefined && goesFurther(stored, command.given),
  };
  const result = accepted(transitionOf(state, facts, command, context), name, settings, missing);

  if (settings.refresh && !result.effects.includes('begin-round') && life.isOver(state)) {
    if (settings.detach) {
      throw new UsageError(`The last round of "${name}" has not been collected. Run "trawl report ${name}" first.`, {
        code: 'not-reported',
      });
    }
    log('warn', `The last round of "${name}" ended without a report, so this run reports it and begins no other.`);
  }
  return result;
}

function transitionOf(
  state: life.State,
  facts: life.RunFacts,
  { seeds, requeues }: RunCommand,
  { settings: { fresh, refresh } }: Context,
): life.Transition {
  if (seeds) return life.crawl(state, facts, fresh ? 'fresh' : refresh ? 'refresh' : 'plain');
  if (requeues) return life.retry({ ...state, hasCoordinator: false }, requeues.length, facts);
  return refresh ? life.refresh(state, facts) : life.resume(state, facts);
}

function planFor({ name, store, plan }: Found, command: RunCommand, effects: life.Effect[], context: Context): Plan {
  const beginsRound = effects.includes('begin-round');
  if (command.seeds && beginsRound) {
    // An output keeps every result, so Redis need not keep a second copy.
    const trimResults = command.given.trimResults ?? (store.shared && context.settings.output !== null);
    const wanted = newPlan({ ...command, given: { ...command.given, trimResults } }, command.seeds, store.shared);
    return plan === undefined || effects.includes('delete-crawl') ? wanted : steeredAs(plan, wanted);
  }
  const isNightly = command.seeds !== undefined && context.settings.refresh;
  const later = laterPlan(name, plan as Plan, command, store.shared, { keepsSetPace: isNightly });
  return beginsRound ? nextPlan(later) : later;
}

async function checkPlan(plan: Plan, { name, handler }: RunCommand, { settings }: Context): Promise<void> {
  if (plan.handler !== undefined && handler === undefined && settings.workers > 0 && !settings.detach) {
    throw new UsageError(
      `Crawl "${name}" was started with the handler ${plan.handler.split('@')[0]}. Give --handler again.`,
      { code: 'handler-missing', field: 'handler' },
    );
  }
  const compares = settings.refresh || settings.baseline !== null || plan.hashesText === true;
  inField('failOn', () => checkFailRules(plan.settings, compares));
  await checkRendering(plan.settings, settings);
}

const hasWorkers = ({ settings }: Context): boolean => settings.workers > 0 && !settings.detach;

/** Logs in before anything is changed, so that a wrong password leaves the last round as it was. */
async function firstSession(
  plan: Plan,
  { credentials, fetch }: RunCommand,
  context: Context,
): Promise<LoginSession | undefined> {
  if (plan.settings.login === null) return undefined;
  if (context.settings.user === null) {
    if (!hasWorkers(context)) return undefined;
    throw passwordMissing();
  }
  const { logIn } = await import('./login/log-in.ts');
  return logIn({ ...plan, own: context.settings, credentials: plan.credentials ?? credentials, fetch }).catch(
    (error: unknown) => {
      throw error instanceof LoginError
        ? new UsageError(error.message, { code: 'login-failed', field: 'login' })
        : error;
    },
  );
}

async function storedSeeds(found: Found, plan: Plan, context: Context): Promise<SeedList> {
  const seeds = (await found.recipe.seeds(plan)) ?? (await recoverSeeds(found, context));
  if (seeds !== undefined) return seeds;
  if (found.state.phase === 'seeding') throw refusal('seeding', found.name, context.settings);
  throw new UsageError(
    `The store does not have all the seeds of crawl "${found.name}". Run its "trawl crawl" command with --refresh once, which stores them.`,
    { code: 'seeds-unknown' },
  );
}

/** Replaces the frontier. The recipe is whole before the old one goes, so a kill at any step loses nothing. */
async function beginRound(
  { store, recipe, state }: Found,
  { name, folder }: RunCommand,
  { plan: wanted, seeds }: { plan: Plan; seeds: SeedList },
  context: Context,
): Promise<StoredCrawl> {
  const { settings } = context;
  // Only `resume` comes between two rounds without --refresh or seeds.
  const refresh = settings.refresh || (state.phase === 'between-rounds' && wanted.hashesText === true);
  const plan = await openRound({ name, folder, store }, wanted, { ...context, settings: { ...settings, refresh } });
  const follows = state.phase !== 'absent' && !settings.fresh;
  // What a kill left of an earlier crawl's removal.
  if (!follows && !(await recipe.isEmpty())) await recipe.clear();
  if (!follows || (await recipe.seeds(plan)) === undefined) await recipe.keepSeeds(seeds);
  if (follows) await recipe.keepNextPlan(plan);
  if (refresh) await store.remove(name);
  const crawl = await store.create(name, plan);
  try {
    await recipe.prune(plan);
    return crawl;
  } catch (error) {
    await crawl.close();
    throw error;
  }
}
