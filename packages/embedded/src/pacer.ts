import { rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Booking,
  type Clock,
  HEALTHY,
  type HealthReading,
  HORIZON_MS,
  type Hold,
  type HostHealth,
  type Pacer,
  PERMIT_MS,
  STARVING_MS,
} from '@trawl/core';
import { open, type RootDatabase } from 'lmdb';
import { storeFault } from './database.ts';

const FILE = 'pacer.mdb';
const LATCH = 'pacer-latch.mdb';

interface Holder {
  want: number;
  permits: number;
  /** When it last had a permit, or first asked. */
  since: number;
  expires: number;
}

interface HostState {
  holders: Record<string, Holder>;
  lastSlot?: number;
  health: HostHealth;
}

/**
 * The pacer for one crawl's workers on one machine. It has a file of its own, which is never flushed, because it
 * changes with every request; each run starts that file anew, since a power cut may have damaged it.
 */
export class EmbeddedPacer implements Pacer {
  readonly #folder: string;
  readonly #clock: Clock | undefined;
  #latch: RootDatabase<string, string> | undefined;
  #db: RootDatabase<string, string> | undefined;

  constructor(folder: string, clock: Clock | undefined) {
    this.#folder = folder;
    this.#clock = clock;
  }

  hold(host: string, { holder, limit, held, want }: Hold): Promise<HealthReading & { permits: number }> {
    return this.#change(host, (state, now) => {
      const mine = state.holders[holder];
      const since = mine?.permits === 0 ? mine.since : now;
      const others = Object.entries(state.holders).filter(([id, other]) => id !== holder && other.expires > now);
      const share = Math.floor(limit / (others.length + 1));
      let room = limit;
      // Each holder is owed an equal share if it wants one, and one permit if it has long had none.
      for (const [, other] of others) {
        const starving = other.permits === 0 && now - other.since >= STARVING_MS && other.since < since;
        room -= Math.max(other.permits, Math.min(other.want, Math.max(share, starving ? 1 : 0)));
      }
      const permits = Math.max(0, Math.min(want, room));
      state.holders = Object.fromEntries(others);
      if (want > 0 || held > 0)
        state.holders[holder] = { want, since, permits: Math.max(permits, held), expires: now + PERMIT_MS };
      return { permits, now, health: state.health };
    });
  }

  book(host: string, _crawl: string, intervalMs: number): Promise<Booking> {
    return this.#change(host, (state, now): Booking => {
      if (state.health.pausedUntil > now) return { result: 'paused', waitMs: state.health.pausedUntil - now };
      // A slot far ahead means that the clock was set back.
      if (state.lastSlot !== undefined && state.lastSlot > now + 1000) state.lastSlot = now;
      const waitMs = state.lastSlot === undefined ? 0 : Math.max(0, state.lastSlot + intervalMs - now);
      if (waitMs > HORIZON_MS) return { result: 'early', waitMs: waitMs - 0.8 * HORIZON_MS };
      state.lastSlot = now + waitMs;
      return { result: 'booked', waitMs };
    });
  }

  update(host: string, change: (health: HostHealth, now: number) => HostHealth): Promise<HealthReading> {
    return this.#change(host, (state, now) => {
      state.health = change(state.health, now);
      return { health: state.health, now };
    });
  }

  async reset(): Promise<void> {
    await this.close();
    for (const file of [FILE, LATCH]) {
      for (const name of [file, `${file}-lock`]) rmSync(join(this.#folder, name), { force: true });
    }
  }

  async close(): Promise<void> {
    const files = [this.#db, this.#latch];
    this.#db = undefined;
    this.#latch = undefined;
    for (const file of files) await file?.close();
  }

  /** Under a latch of its own (see `Latch` for why), held without awaiting, so that a slot never waits for a commit. */
  async #change<T>(host: string, step: (state: HostState, now: number) => T): Promise<T> {
    try {
      this.#latch ??= this.#open(LATCH);
      return this.#latch.transactionSync(() => this.#apply(host, step));
    } catch (error) {
      throw storeFault(this.#folder, error);
    }
  }

  #apply<T>(host: string, step: (state: HostState, now: number) => T): T {
    this.#db ??= this.#open(FILE);
    const db = this.#db;
    return db.transactionSync(() => {
      const stored = db.get(host);
      const state: HostState = stored === undefined ? { holders: {}, health: HEALTHY } : JSON.parse(stored);
      const result = step(state, this.#clock?.now() ?? Date.now());
      const changed = JSON.stringify(state);
      if (changed !== stored) db.putSync(host, changed);
      return result;
    });
  }

  #open(file: string): RootDatabase<string, string> {
    return open({ path: join(this.#folder, file), encoding: 'string', noSync: true, overlappingSync: false });
  }
}
