import {
  type Booking,
  HEALTHY,
  type HealthReading,
  HORIZON_MS,
  type Hold,
  type HostHealth,
  type Pacer,
  PERMIT_MS,
  STARVING_MS,
} from '@trawl/core';
import { RateLimiterRedis } from 'rate-limiter-flexible';
import type { Connection } from './connection.ts';
import book from './lua/book.lua';

/** Longer than any pause, and than any rest between a host's turns. */
const KEEP_MS = 3_600_000;
const RESULTS = ['booked', 'early', 'paused'] as const;

// The @ keeps the hash tag from being empty, since a host name may start with a brace.
const hostKey = (host: string): string => `trawl:host:{@${host}}`;
const healthOf = (stored: string): HostHealth => (stored === '' ? HEALTHY : JSON.parse(stored));

export function redisPacer(redis: Connection): Pacer {
  // The library's own fixed window lets twice the rate through at a window's edge, so it runs our script instead.
  // A script can be given only points and durations: `duration` carries the horizon.
  const limiter = new RateLimiterRedis({
    storeClient: redis.client,
    keyPrefix: '',
    points: RESULTS.length,
    duration: HORIZON_MS,
    customIncrTtlLuaScript: book,
  });

  return {
    async hold(host: string, hold: Hold): Promise<HealthReading & { permits: number }> {
      const named = { ...hold, permitMs: PERMIT_MS, starvingMs: STARVING_MS, keepMs: KEEP_MS };
      const [permits, now, health] = await redis.retry(() =>
        redis.evaluate<[number, number, string]>('hold', hostKey(host), named),
      );
      return { permits, now, health: healthOf(health) };
    },

    async book(host: string, crawl: string, intervalMs: number): Promise<Booking> {
      // `customDuration` carries a stand-in clock's time, plus one; 1 alone means Redis's own.
      const { consumedPoints, msBeforeNext: waitUs } = await redis.call(() =>
        limiter.consume(`${hostKey(host)}:${crawl}`, Math.ceil(intervalMs * 1000), {
          customDuration: Math.floor(redis.now ?? 0) + 1,
        }),
      );
      return { result: RESULTS[consumedPoints] ?? 'early', waitMs: waitUs / 1000 };
    },

    async update(host: string, change: (health: HostHealth, now: number) => HostHealth): Promise<HealthReading> {
      const swap = (named: object): Promise<[string, number]> =>
        redis.retry(() => redis.evaluate('swapHealth', hostKey(host), { ...named, keepMs: KEEP_MS }));
      let [stored, now] = await swap({});
      for (;;) {
        const before = healthOf(stored);
        const health = change(before, now);
        if (health === before) return { health, now };
        const wanted = JSON.stringify(health);
        [stored, now] = await swap({ expected: stored, health: wanted, pausedUntil: health.pausedUntil });
        if (stored === wanted) return { health, now };
      }
    },
  };
}
