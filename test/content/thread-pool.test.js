import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { ResultBatch } from '../../packages/documents/src/processing/result-batch.ts';
import { CoreGauge } from '../../packages/threads/src/cores.ts';
import { ThreadPool } from '../../packages/threads/src/pool.ts';

afterEach(() => vi.useRealTimers());

/** The seconds at which the gauge offers a core, given the spare cores in each window of two seconds. */
function offersIn(windows) {
  const times = { wall: 0, unused: 0, idle: 0 };
  const gauge = new CoreGauge(() => ({ ...times }));
  gauge.hasSpareCore(0);
  return windows.flatMap(({ unused, idle }) => {
    times.wall += 2000;
    times.unused += unused * 2000;
    times.idle += idle * 2000;
    return gauge.hasSpareCore(times.wall) ? [times.wall / 1000] : [];
  });
}

test('the last core is offered once it has been free for ten seconds, of this process and of others', () => {
  const free = { unused: 0.8, idle: 0.8 };
  expect(offersIn(Array(10).fill(free))).toEqual([10, 20]);
  expect(offersIn([free, free, { unused: 0.2, idle: 5 }, ...Array(5).fill(free)])).toEqual([16]);
  expect(offersIn(Array(10).fill({ unused: 1.5, idle: 0.1 }))).toEqual([]);
});

test('finished pages are held only while more than that many wait for a thread, and never for long', async () => {
  vi.useFakeTimers();
  const batch = new ResultBatch();
  const passed = [];
  async function finish(page, waiting) {
    batch.join(waiting).then(() => passed.push(page));
    await vi.advanceTimersByTimeAsync(1);
    return passed.splice(0);
  }
  expect(await finish('alone', 0)).toEqual(['alone']);
  expect([await finish('a', 5), await finish('b', 4), await finish('c', 3)]).toEqual([[], [], ['a', 'b', 'c']]);
  expect(await finish('before a slow one', 5)).toEqual([]);
  await vi.advanceTimersByTimeAsync(150);
  expect(passed).toEqual(['before a slow one']);
});

test('a pool adds one thread for each long wait, up to its size', async () => {
  vi.useFakeTimers();
  const entry = new URL('data:text/javascript,setInterval(() => {}, 1000)');
  const pool = new ThreadPool({ entry, role: 'disk', size: 3, growAfterMs: 200 });
  onTestFinished(() => pool.close());
  const threads = new Set();
  const holdForEver = (thread) => new Promise(() => threads.add(thread));
  for (let task = 0; task < 5; task++) pool.run(pool, holdForEver).catch(() => {});
  const counts = [];
  for (const ms of [150, 100, 200, 1000]) {
    await vi.advanceTimersByTimeAsync(ms);
    counts.push(threads.size);
  }
  expect(counts).toEqual([1, 2, 3, 3]);
});
