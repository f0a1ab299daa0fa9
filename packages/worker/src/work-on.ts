import { setMaxListeners } from 'node:events';
import { Bell, type Member, type StoredCrawl, sleep, type Turns } from '@trawl/core';
import { CrawlView, lacksHandler, type WorkerParts } from './crawl-view.ts';
import { hostMemories, type Shift } from './shift.ts';
import { Turn } from './turn.ts';

const SWEEP_MS = 1000;
/** While more hosts are due than can be offered. */
const BUSY_SWEEP_MS = 50;
const OFFERS_A_SWEEP = 256;
const SHORT_BACKLOG = 32;
/** A busy worker still takes this many turns, so that a few large hosts cannot keep the others out. */
const TURNS_ALWAYS = 64;
const ROOM_POLL_MS = 10;

/** Works on one crawl until its run ends or `signal` aborts, then settles what it has begun and hands back the rest. */
export async function workOn(crawl: StoredCrawl, parts: WorkerParts, signal: AbortSignal): Promise<void> {
  const plan = await crawl.frontier.plan();
  if (lacksHandler(plan, parts)) return decline(crawl, parts, signal);
  const [view, turns] = await Promise.all([CrawlView.open(crawl, plan, parts), crawl.turns()]);
  await new Work(view, turns, parts, plan.settings.label ?? crawl.name).run(signal);
}

/** Stays on the crawl's list, so that `trawl status` can show why this worker does nothing. */
async function decline({ name, frontier }: StoredCrawl, parts: WorkerParts, signal: AbortSignal): Promise<void> {
  const member: Member = { id: parts.id, role: 'declined' };
  const { handler } = await frontier.plan();
  parts.log(
    'warn',
    `Leaving crawl "${name}" alone: it needs the handler ${handler}. Start this worker with --handler and that file.`,
  );
  while (!signal.aborted && !(await frontier.sweep(member, 0)).ended && lacksHandler(await frontier.plan(), parts)) {
    await sleep(parts.clock, SWEEP_MS, signal);
  }
  await frontier.leave(member);
}

class Work {
  readonly #shift: Shift;
  readonly #turns: Turns;
  readonly #stopper = new AbortController();
  readonly #sweepBell: Bell;
  readonly #active = new Map<string, Turn>();
  readonly #runs = new Set<Promise<void>>();
  readonly #faults: unknown[] = [];
  #waitingForRoom = 0;

  constructor(view: CrawlView, turns: Turns, parts: WorkerParts, label: string) {
    this.#turns = turns;
    this.#sweepBell = new Bell(parts.clock);
    setMaxListeners(0, this.#stopper.signal);
    this.#shift = {
      ...{ view, parts, clock: parts.clock, signal: this.#stopper.signal },
      share: { open: 0, seats: 0, busySeats: 0 },
      observer: parts.observer?.work(label),
      memoryOf: hostMemories(),
      isCrowded: () => this.#waitingForRoom > 0,
      sweepSoon: () => this.#sweepBell.ring(),
      fail: (error) => {
        this.#faults.push(error);
        this.#stop();
      },
    };
  }

  async run(signal: AbortSignal): Promise<void> {
    const { view, parts, observer, fail } = this.#shift;
    const member: Member = { id: parts.id, role: 'worker' };
    const stop = (): void => this.#stop();
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();
    const serving = this.#turns.serve((host) => this.#begin(host), this.#stopper.signal).catch(fail);
    await this.#sweepUntilStopped(member).catch(fail);
    stop();
    signal.removeEventListener('abort', stop);
    await serving;
    while (this.#runs.size > 0) await Promise.all(this.#runs);
    await view.close().catch(fail);
    await view.crawl.frontier.leave(member).catch(fail);
    observer?.left();
    if (this.#faults.length > 0) throw this.#faults[0];
  }

  #stop(): void {
    this.#stopper.abort();
    this.#sweepBell.ring();
    for (const turn of this.#active.values()) turn.line.gate.close();
  }

  async #sweepUntilStopped(member: Member): Promise<void> {
    const { view, signal, observer } = this.#shift;
    await view.refresh();
    for (let backlog = 0; !signal.aborted && !view.declined; ) {
      const room = backlog < SHORT_BACKLOG ? OFFERS_A_SWEEP : 0;
      const { offers, nextInMs, expired, ended } = await view.crawl.frontier.sweep(member, room);
      if (ended) return;
      if (expired > 0) observer?.leasesLost(expired);
      await this.#turns.offer(offers);
      await this.#sweepBell.wait(nextInMs < 0 ? SWEEP_MS : Math.min(SWEEP_MS, nextInMs || BUSY_SWEEP_MS));
      // Asking costs a call, which is saved while this worker has room and would have taken what was offered.
      backlog = offers.length >= SHORT_BACKLOG || room === 0 || !this.#hasRoom() ? await this.#turns.backlog() : 0;
    }
  }

  #hasRoom(): boolean {
    const { pool } = this.#shift.parts;
    if (this.#active.size < TURNS_ALWAYS) return true;
    let starting = 0;
    for (const turn of this.#active.values()) if (!turn.line.hasSent) starting++;
    return this.#active.size < 4 * pool.size && pool.load + starting < pool.size;
  }

  async #begin(host: string): Promise<boolean> {
    const { signal, clock } = this.#shift;
    while (!signal.aborted && !this.#active.has(host) && !this.#hasRoom()) {
      this.#waitingForRoom++;
      await sleep(clock, ROOM_POLL_MS, signal);
      this.#waitingForRoom--;
    }
    const running = this.#active.get(host);
    running?.poke();
    if (running !== undefined || signal.aborted) return false;
    this.#start(host);
    return true;
  }

  #start(host: string): void {
    const { fail, signal } = this.#shift;
    const turn = new Turn(this.#shift, host);
    this.#active.set(host, turn);
    const run = turn
      .run()
      .catch(fail)
      .then(() => {
        this.#active.delete(host);
        const released = turn.line.gate.release();
        if (turn.offeredAgain && !signal.aborted) this.#start(host);
        return released;
      })
      .catch(fail)
      .finally(() => this.#runs.delete(run));
    this.#runs.add(run);
  }
}
