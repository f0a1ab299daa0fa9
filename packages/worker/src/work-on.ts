import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import {
  type Baseline,
  conditionalHeaders,
  type Lease,
  type Member,
  type Plan,
  type StoredCrawl,
  StoreFullError,
  writesByShard,
} from '@trawl/core';
import { BlockedHosts } from './blocked-hosts.ts';
import { CrawlView } from './crawl-view.ts';
import { decline, lacksHandler } from './decline.ts';
import { Downloader } from './downloader.ts';
import { Exchanger } from './exchanger.ts';
import { runHeartbeat } from './heartbeat.ts';
import { HostClients } from './host-clients.ts';
import { LoadGauge } from './load-gauge.ts';
import { Pipeline } from './pipeline.ts';
import { Rendering } from './rendering.ts';
import { Share } from './request-pool.ts';
import { RobotsCache } from './robots-cache.ts';
import { Scheduler } from './scheduler.ts';
import { Servers } from './servers.ts';
import { Session, sessionKeyOf } from './session.ts';
import { Sweeper } from './sweeper.ts';
import { Turn } from './turn.ts';
import type { Earlier } from './visit.ts';
import type { Worker } from './worker.ts';

/** A host that has longer to wait gives up its turn; when other hosts are waiting for one, much sooner. */
const MAX_WAIT_MS = 2500;
const MAX_CROWDED_WAIT_MS = 250;

/** Works on one crawl until its run ends or `signal` aborts, then settles what it has begun and hands back the rest. */
export async function workOn(crawl: StoredCrawl, worker: Worker, signal: AbortSignal): Promise<void> {
  const { frontier } = crawl;
  // One pass is the rule. Another follows if the plan's handler changed, or a stop was lifted before the run had ended.
  do {
    const plan = await frontier.plan();
    if (await lacksOutput(crawl, plan, worker)) {
      const fault = `It needs --output ${plan.output}, and this worker has none that holds the crawl.`;
      worker.log('warn', `Leaving crawl "${crawl.name}" alone. ${fault}`);
      await decline(crawl, worker, { fault, stillHolds: () => lacksOutput(crawl, plan, worker) }, signal);
      continue;
    }
    if (lacksCredentials(plan, worker)) {
      const fault = 'It had finished, so Redis dropped its credentials. Resume it, and give them again.';
      worker.log('warn', `Leaving crawl "${crawl.name}" alone. ${fault}`);
      await decline(
        crawl,
        worker,
        { fault, stillHolds: async () => lacksCredentials(await frontier.plan(), worker) },
        signal,
      );
      continue;
    }
    if (plan.settings.login !== null && worker.openLogin === undefined) {
      const fault = `It logs in, and the password is never stored. Start this worker with --name ${crawl.name} and --user.`;
      worker.log('warn', `Leaving crawl "${crawl.name}" alone. ${fault}`);
      await decline(crawl, worker, { fault, stillHolds: () => true }, signal);
      continue;
    }
    if (!lacksHandler(plan, worker)) {
      await work(crawl, plan, worker, signal);
      continue;
    }
    worker.log(
      'warn',
      `Leaving crawl "${crawl.name}" alone: it needs the handler ${plan.handler}. ` +
        'Start this worker with --handler and that file.',
    );
    await decline(crawl, worker, { stillHolds: async () => lacksHandler(await frontier.plan(), worker) }, signal);
  } while (!signal.aborted && !(await frontier.control()).ended);
}

/** For a run that has ended: its last worker may have died before all its lines were in the output. */
export async function flushEnded(crawl: StoredCrawl, worker: Worker, signal: AbortSignal): Promise<void> {
  const plan = await crawl.frontier.plan();
  if (!writesByShard(plan) || !(await hasUntrimmedLines(crawl)) || (await lacksOutput(crawl, plan, worker))) return;
  await (await worker.openLogWriting?.(crawl, plan, () => false))?.flush(signal);
}

async function hasUntrimmedLines({ shards }: StoredCrawl): Promise<boolean> {
  const logs = await Promise.all(shards.map(({ visits }) => visits.read(0, 0)));
  return logs.some(({ length, trimmed }) => length > trimmed);
}

async function lacksOutput(crawl: StoredCrawl, plan: Plan, worker: Worker): Promise<boolean> {
  return plan.output !== undefined && !(await worker.hasOutput?.(crawl, plan));
}

/** A failover can bring a finished crawl back, and pages that were fetched signed out would spoil it. */
function lacksCredentials(plan: Plan, worker: Worker): boolean {
  return (
    plan.credentialFlags.some((flag) => flag !== '--login') && (plan.credentials ?? worker.credentials) === undefined
  );
}

async function lookUp(baseline: Baseline, lease: Lease, plan: Plan): Promise<Earlier> {
  const visit = await baseline.find(lease.url);
  return { visit, conditions: conditionalHeaders(lease, visit, plan) };
}

async function openSession(
  crawl: StoredCrawl,
  plan: Plan,
  worker: Worker,
  signal: AbortSignal,
): Promise<Session | undefined> {
  const url = plan.settings.login;
  if (url === null || worker.openLogin === undefined) return undefined;
  const { clock, log } = worker;
  const [login, key] = [await worker.openLogin(plan), await sessionKeyOf(url, plan.settings.scope)];
  const session = new Session({ url, login, store: crawl.cookies, key, clock, log, signal });
  await session.sync();
  if (session.current === undefined && !(await crawl.frontier.control()).ended) await session.renew();
  return session;
}

/** Puts a crawl's parts together, runs them, and takes them down in order. The first fault stops it and is thrown. */
async function work(crawl: StoredCrawl, plan: Plan, worker: Worker, signal: AbortSignal): Promise<void> {
  const { name, frontier, shards } = crawl;
  const { clock, log, pool } = worker;
  const renderer = plan.settings.render === 'off' ? undefined : await worker.openRenderer?.();
  const session = await openSession(crawl, plan, worker, signal);
  if (session !== undefined && session.current === undefined) return;
  const [view, turns] = await Promise.all([CrawlView.open(crawl, plan, worker), crawl.turns()]);
  view.session = session;
  const { processor, sink } = await worker.openProcessing(name, () => view.plan);
  const baseline = plan.baseline && (crawl.baseline ?? (await worker.openBaseline?.(name)));
  const blocked = await BlockedHosts.read(crawl.blocklist);
  const observer = worker.observer?.work(plan.settings.label ?? name);
  const member: Member = { id: worker.id, role: 'worker' };
  const runId = randomUUID().slice(0, 8);
  const share = new Share();
  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  const faults: unknown[] = [];

  function stop(): void {
    stopper.abort();
    clients.closeAll();
  }
  function onFault(error: unknown): void {
    faults.push(error);
    stop();
  }

  const pipeline = new Pipeline({ processor, sink, pool, share, clock, observer, onFault });
  const downloader = new Downloader(view, worker, observer);
  const robots = new RobotsCache({ runId, shards, rules: view, memory: worker.robotsMemory, clock, log });
  const clients: HostClients = new HostClients({
    view,
    worker,
    share,
    servers: new Servers(view, clock, onFault),
    blocked,
    downloader: pipeline.archiver?.watch(downloader) ?? downloader,
    memoryOf: (host) => worker.hostMemories.of(runId, host),
    maxWaitMs: () => (scheduler.isCrowded ? MAX_CROWDED_WAIT_MS : MAX_WAIT_MS),
    onFault,
  });
  const rendering =
    renderer && new Rendering({ renderer, pipeline, clients, robots, rules: view, clock, log, onFault });
  const sweeper = new Sweeper({
    view,
    turns,
    member,
    clock,
    log,
    observer,
    signal: stopper.signal,
    hasRoom: () => scheduler.hasRoom && !rendering?.isBackedUp,
    isBusy: () => scheduler.isBusy,
    isIdle: () => scheduler.isIdle,
    onFault,
  });
  const exchanger = new Exchanger({ view, clock, observer, sweepSoon: (shard) => sweeper.wake(shard) });
  const gauge = new LoadGauge(clock, worker.gaugeCpu?.());
  const scheduler: Scheduler = new Scheduler({
    gauge,
    clients,
    pool,
    share,
    clock,
    signal: stopper.signal,
    onFault,
    createTurn: (client) =>
      new Turn({
        client,
        view,
        robots,
        pipeline,
        render: rendering?.run.bind(rendering),
        lookUp: baseline && ((lease) => lookUp(baseline, lease, view.plan)),
        clock,
        log,
        exchanger,
        isCrowded: () => scheduler.isCrowded,
        isBusy: () => scheduler.isBusy,
        isBackedUp: () => pool.isBackedUp(share) || rendering?.isBackedUp === true,
        onFault,
      }),
  });

  function onBeat(): void {
    clients.keepAlive();
    member.load = gauge.read([...scheduler.turns].flatMap(({ wait }) => wait ?? []));
    pipeline.watchForStop({ stopped: view.stopped || stopper.signal.aborted });
    if (pipeline.isAbandoned) stop();
  }
  async function beginTurn(host: string): Promise<boolean> {
    if (rendering) await rendering.untilRoom(stopper.signal);
    return scheduler.begin(host);
  }

  const tends = (shard: number): boolean => sweeper.tends(shard) && writesByShard(view.plan);
  const logs = writesByShard(plan) ? await worker.openLogWriting?.(crawl, plan, tends) : undefined;
  const writing = logs?.run(stopper.signal).catch(onFault);
  const settled = new AbortController();
  const beating = runHeartbeat({ shards, clock, turns: () => scheduler.turns, onBeat, onFault }, settled.signal);
  const watchingBlocks = blocked.follow(clock, stopper.signal).catch(onFault);
  signal.addEventListener('abort', stop);
  if (signal.aborted) stop();
  const serving = turns.serve(beginTurn, stopper.signal).catch(onFault);
  await sweeper.run();

  stop();
  signal.removeEventListener('abort', stop);
  await serving;
  await watchingBlocks;
  await scheduler.untilIdle();
  await pipeline.archiver?.flush();
  settled.abort();
  await beating;
  await writing;
  // Moving its lines to the output is the one way in which a full Redis gets room again by itself.
  const mustFlush = faults.length === 0 ? sweeper.hasRunEnded : faults[0] instanceof StoreFullError;
  if (mustFlush) await logs?.flush(signal).catch(onFault);
  await rendering?.close().catch(onFault);
  await view.close().catch(onFault);
  await pipeline.close().catch(onFault);
  await baseline?.close().catch(onFault);
  await frontier.leave(member).catch(onFault);
  observer?.left();
  if (faults.length > 0) throw faults[0];
}
