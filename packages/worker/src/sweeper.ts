import { setMaxListeners } from 'node:events';
import {
  type Clock,
  type CrossShard,
  counted,
  type Log,
  MEMBER_MS,
  type Member,
  type SiteQueues,
  sleep,
  type Turns,
  Wakeup,
  type WorkObserver,
  writesByShard,
} from '@trawl/core';
import type { CrawlView } from './crawl-view.ts';

export const SWEEP_MS = 1000;
/** While more hosts are due than can be offered. */
const BUSY_SWEEP_MS = 50;
const OFFERS_PER_SWEEP = 256;
/** No hosts are offered while this many offers wait for a worker. */
const MAX_WAITING_OFFERS = 32;
/** A busy worker lets due hosts gather for a while, so that they share a job. */
const GATHER_MS_PER_SHARD = 100;
const MAX_GATHER_MS = 1000;
const RELAY_MS = 250;
const BUSY_RELAY_MS = 1000;

interface SweeperOptions {
  view: CrawlView;
  turns: Turns;
  member: Member;
  clock: Clock;
  log: Log;
  observer: WorkObserver | undefined;
  /** Aborts when the worker is to begin nothing more. */
  signal: AbortSignal;
  hasRoom(): boolean;
  isBusy(): boolean;
  isIdle(): boolean;
  onFault(error: unknown): void;
}

/**
 * Expires dead workers' leases and offers the hosts that are due to the fleet. Each shard has a loop of its own, so
 * that one that is away holds up no other. With several, it also does this worker's part of the work between them.
 *
 * A worker sweeps the first shard and those that it relays every second. It sweeps the others only when they have
 * something due, and one a second besides, so that its idle cost does not grow with their number.
 */
export class Sweeper {
  readonly #options: SweeperOptions;
  readonly #wakeups: Wakeup[];
  readonly #ended = new Set<number>();
  /** The shards whose outboxes this worker relays. Whoever has the first that answers also balances. */
  readonly #relayed = new Set<number>();
  /** By shard. */
  readonly #answeredAt: number[];
  readonly #finisher = new AbortController();
  /** As the first shard counts them. */
  #workers = 1;
  #workersCountedAt = Number.NEGATIVE_INFINITY;
  #workersChangedAt: number;

  constructor(options: SweeperOptions) {
    this.#options = options;
    this.#workersChangedAt = options.clock.now();
    this.#answeredAt = options.view.crawl.shards.map(() => options.clock.now());
    setMaxListeners(0, this.#finisher.signal);
    this.#wakeups = options.view.crawl.shards.map(() => new Wakeup(options.clock));
  }

  /** Brings a shard's next sweep forward. */
  wake(shard: number): void {
    this.#wakeups[shard]?.wake();
  }

  /** Whether this worker relays the shard's outbox, and so also writes its log. */
  tends(shard: number): boolean {
    return this.#relayed.has(shard);
  }

  get hasRunEnded(): boolean {
    return this.#ended.size === this.#wakeups.length;
  }

  /** Lasts until the run ends, the crawl comes to need another handler, or the signal aborts. */
  async run(): Promise<void> {
    const { view, signal, onFault } = this.#options;
    const { shards, crossShard } = view.crawl;
    if (signal.aborted) return;
    signal.addEventListener('abort', () => this.#finish(), { once: true });
    const loops = shards.map(({ queues }, shard) => this.#sweepShard(queues, shard));
    if (crossShard) loops.push(this.#workBetweenShards(crossShard));
    await Promise.all(loops.map((loop) => loop.catch(onFault)));
  }

  #finish(): void {
    this.#finisher.abort();
    for (const wakeup of this.#wakeups) wakeup.wake();
  }

  async #sweepShard(queues: SiteQueues, shard: number): Promise<void> {
    const { view, turns, clock, hasRoom, isBusy } = this.#options;
    const { signal: finished } = this.#finisher;
    const gatherMs = Math.min(MAX_GATHER_MS, GATHER_MS_PER_SHARD * this.#wakeups.length);
    let waitingOffers = 0;
    while (!finished.aborted) {
      const room = waitingOffers < MAX_WAITING_OFFERS ? OFFERS_PER_SWEEP : 0;
      const askedAt = clock.now();
      const { offers, nextInMs, isTended } = await this.#sweep(queues, shard, room);
      if (this.hasRunEnded || view.declined) return this.#finish();
      await turns.offer(offers, shard);
      const longestMs = shard > 0 && isTended && this.#isFleetSteady() ? SWEEP_MS * this.#wakeups.length : SWEEP_MS;
      await this.#wakeups[shard]?.wait(nextInMs < 0 ? longestMs : Math.min(longestMs, nextInMs || BUSY_SWEEP_MS));
      if (isBusy() && !finished.aborted) await sleep(clock, askedAt + gatherMs - clock.now(), finished);
      // Counting costs a call, which is saved while this worker has room and would have taken what was offered.
      const mayBeWaiting = offers.length >= MAX_WAITING_OFFERS || room === 0 || !hasRoom();
      waitingOffers = mayBeWaiting ? await turns.backlog(shard) : 0;
    }
  }

  /** After a worker has come or gone, shards change hands. While the first shard is away, that would go unseen. */
  #isFleetSteady(): boolean {
    const now = this.#options.clock.now();
    return now - this.#workersChangedAt > MEMBER_MS && now - this.#workersCountedAt < MEMBER_MS;
  }

  #countWorkers(shard: number, workers: number): void {
    const now = this.#options.clock.now();
    if (shard === 0) this.#workersCountedAt = now;
    else if (now - this.#workersCountedAt < MEMBER_MS) return;
    if (workers === this.#workers) return;
    const wasSteady = now - this.#workersChangedAt > MEMBER_MS;
    this.#workers = workers;
    this.#workersChangedAt = now;
    if (wasSteady) for (const wakeup of this.#wakeups.slice(1)) wakeup.wake();
  }

  async #sweep(queues: SiteQueues, shard: number, room: number): ReturnType<SiteQueues['sweep']> {
    const { view, member, clock, log, observer } = this.#options;
    const askedAt = clock.now();
    const workers = shard === 0 ? undefined : this.#workers;
    const sweep = await queues.sweep({ member, room, mayRelay: this.#mayRelay(shard), workers });
    this.#answeredAt[shard] = clock.now();
    await view.observe(shard, sweep.control, askedAt);
    this.#countWorkers(shard, Math.max(1, sweep.workers));
    if (sweep.relays) this.#relayed.add(shard);
    else this.#relayed.delete(shard);

    if (!sweep.control.ended) this.#ended.delete(shard);
    else if (!this.#ended.has(shard)) {
      this.#ended.add(shard);
      // The others end in the same pass.
      for (const [other, wakeup] of this.#wakeups.entries()) if (!this.#ended.has(other)) wakeup.wake();
    }
    if (sweep.expired > 0) {
      observer?.leasesLost(sweep.expired);
      log(
        'warn',
        `A worker went silent and lost its lease on ${counted(sweep.expired, 'URL')}, which will be fetched again.`,
        { crawl: view.crawl.name, leases: sweep.expired },
      );
    }
    return sweep;
  }

  /** Each worker relays an equal share of the outboxes. */
  #mayRelay(shard: number): boolean {
    if (this.#wakeups.length === 1) return writesByShard(this.#options.view.plan);
    const others = this.#relayed.size - Number(this.#relayed.has(shard));
    const mayRelay = others < this.#wakeups.length / this.#workers;
    if (!mayRelay) this.#relayed.delete(shard);
    return mayRelay;
  }

  async #workBetweenShards(crossShard: CrossShard): Promise<void> {
    const { view, clock, observer, isBusy, isIdle } = this.#options;
    const { signal: finished } = this.#finisher;
    let balancedAt = Number.NEGATIVE_INFINITY;
    while (!finished.aborted) {
      const senders = [...this.#relayed];
      const relayed = senders.length > 0 ? await crossShard.relay(senders, { maySkip: true }) : undefined;
      if (relayed) observer?.settled(relayed.counts);
      for (const shard of relayed?.woken ?? []) this.wake(shard);

      // Only loans and the end are urgent, and a worker that has turns knows that the end has not come.
      const isUrgent = view.settings.maxPages !== null || isIdle();
      const leader = this.#answeredAt.findIndex((at) => clock.now() - at < MEMBER_MS);
      if (this.#relayed.has(leader) && clock.now() - balancedAt >= (isUrgent ? RELAY_MS : SWEEP_MS)) {
        balancedAt = clock.now();
        for (const shard of await crossShard.balance()) this.wake(shard);
      }
      const mayGather = !isUrgent && isBusy();
      if (!relayed?.more) await sleep(clock, mayGather ? BUSY_RELAY_MS : RELAY_MS, finished);
    }
  }
}
