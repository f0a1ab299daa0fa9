import { rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Clock,
  type Grant,
  type GrantRequest,
  HEALTHY,
  type HealthReading,
  type HostHealth,
  isDown,
  type Pacer,
} from '@trawl/core';
import { open, type RootDatabase } from 'lmdb';
import { type Database, storeFault } from './database.ts';
import { type GrantState, grant } from './grant.ts';
import { advance, NEW_CLOCK, type StoreClock } from './store-clock.ts';

const FILE = 'pacer.mdb';
const MUTEX_FILE = 'pacer-latch.mdb';

interface HostState extends GrantState {
  clock: StoreClock;
}

type Pause = Pick<HostState, 'health' | 'clock'>;

const isThrottled = (health: HostHealth, now: number): boolean => health.pausedUntil > now && !isDown(health);

/**
 * The pacer for one crawl's workers on one machine. It has a file of its own, which is never flushed, because it
 * changes many times a second; each run starts that file anew, since a power cut may have damaged it. A pause that a
 * host asked for must outlast that, so it is copied to the crawl's state.
 */
export class EmbeddedPacer implements Pacer {
  readonly #crawlState: Database;
  readonly #folder: string;
  readonly #clock: Clock | undefined;
  #mutex: RootDatabase<string, string> | undefined;
  #db: RootDatabase<string, string> | undefined;

  constructor(crawlState: Database, clock: Clock | undefined) {
    this.#crawlState = crawlState;
    this.#folder = crawlState.folder;
    this.#clock = clock;
  }

  grant(host: string, request: GrantRequest): Promise<Grant> {
    return this.#change(host, (state, now) => grant(state, request, now));
  }

  async update(host: string, change: (health: HostHealth, now: number) => HostHealth): Promise<HealthReading> {
    const { before, health, clock } = await this.#change(host, (state, now) => {
      const before = state.health;
      state.health = change(before, now);
      return { before, health: state.health, clock: state.clock };
    });
    if (health !== before && (isThrottled(health, clock.now) || isThrottled(before, clock.now))) {
      const pause: Pause = { health, clock };
      await this.#crawlState.write(() => this.#crawlState.put(`pause ${host}`, JSON.stringify(pause)));
    }
    return { health, now: clock.now };
  }

  async reset(): Promise<void> {
    await this.close();
    for (const file of [FILE, MUTEX_FILE]) {
      for (const name of [file, `${file}-lock`]) rmSync(join(this.#folder, name), { force: true });
    }
  }

  /** After `reset`, brings back the pauses that hosts asked for and that have not run out. */
  async restorePauses(): Promise<void> {
    const db = this.#crawlState;
    const pauses = await db.write(() => {
      const running = new Map<string, Pause>();
      for (const { key: host, value } of db.rows('pause ')) {
        const { health, clock: stored }: Pause = JSON.parse(value);
        const clock = advance(stored, this.#wallMs());
        if (isThrottled(health, clock.now)) running.set(host, { health, clock });
        else db.remove(`pause ${host}`);
      }
      return running;
    });
    for (const [host, pause] of pauses) await this.#change(host, (state) => Object.assign(state, pause));
  }

  async close(): Promise<void> {
    const files = [this.#db, this.#mutex];
    this.#db = undefined;
    this.#mutex = undefined;
    for (const file of files) await file?.close();
  }

  /** Under a mutex of its own (see `ProcessMutex` for why), held without awaiting, so that a slot never waits for a commit. */
  async #change<T>(host: string, step: (state: HostState, now: number) => T): Promise<T> {
    try {
      this.#mutex ??= this.#open(MUTEX_FILE);
      return this.#mutex.transactionSync(() => this.#apply(host, step));
    } catch (error) {
      throw storeFault(this.#folder, error);
    }
  }

  #apply<T>(host: string, step: (state: HostState, now: number) => T): T {
    this.#db ??= this.#open(FILE);
    const db = this.#db;
    return db.transactionSync(() => {
      const stored = db.get(host);
      const state: HostState = { holders: {}, health: HEALTHY, clock: NEW_CLOCK, ...JSON.parse(stored ?? '{}') };
      const before = state.clock;
      state.clock = advance(before, this.#wallMs());
      const result = step(state, state.clock.now);
      // That time has passed is not worth a write.
      const unchanged =
        state.clock.offsetMs === before.offsetMs && JSON.stringify({ ...state, clock: before }) === stored;
      if (!unchanged) db.putSync(host, JSON.stringify(state));
      return result;
    });
  }

  #wallMs(): number {
    return this.#clock?.now() ?? Date.now();
  }

  #open(file: string): RootDatabase<string, string> {
    return open({ path: join(this.#folder, file), encoding: 'string', noSync: true, overlappingSync: false });
  }
}
