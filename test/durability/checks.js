import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { scratch } from '../support/processes.js';
import { many, serveSite, tree } from '../support/site.js';

export const until = (condition) => expect.poll(condition, { timeout: 60_000 }).toBeTruthy();

/** A tree of `size` pages that keeps back its answers after the first `stops[0]`, and so on, until `goOn`. */
export async function gatedSite(size, ...stops) {
  const answer = tree(size);
  const waiting = [];
  let asked = 0;
  const site = await serveSite({
    async '*'(request) {
      if (++asked > (stops[0] ?? asked)) await new Promise((resolve) => waiting.push(resolve));
      return answer(request);
    },
  });
  return Object.assign(site, {
    size,
    held: (count = 1) => until(() => waiting.length >= count),
    goOn() {
      stops.shift();
      for (const resolve of waiting.splice(0)) resolve();
    },
  });
}

export function expectCalm({ code, stderr }, exitCode = 0) {
  expect(stderr).not.toMatch(/^\s+at .*:\d+|Error:/m);
  expect(code, stderr).toBe(exitCode);
}

/** Each page of a `tree` is in pages.jsonl once, at its true depth, and in the counters once. */
export function expectWhole(crawl, { origin, size }) {
  const lines = crawl.pages().map(({ url, depth, outcome }) => `${url} ${depth} ${outcome}`);
  expect(lines.sort()).toEqual(many(size, (n) => `${origin}/${n ? `p${n}` : ''} ${31 - Math.clz32(n + 1)} ok`).sort());
  expect(crawl.report()).toMatchObject({ state: 'finished', fetched: size, ok: size, duplicates: size, remaining: 0 });
}

export const lineCount = (crawl) => crawl.read('pages.jsonl').split('\n').length - 1;

function processes() {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  return rows.map((row) => row.trim().split(/\s+/)).filter(([, , state]) => !state.startsWith('Z'));
}

export const isAlive = (pid) => processes().some(([id]) => Number(id) === pid);

export function childrenOf({ child }) {
  return processes().flatMap(([id, parent]) => (Number(parent) === child.pid ? [Number(id)] : []));
}

/** Stops a process until the function that it gives is called. */
export function freeze(run) {
  const thaw = () => void run.kill('SIGCONT');
  run.kill('SIGSTOP');
  onTestFinished(thaw);
  return thaw;
}

export async function kill(run) {
  run.kill('SIGKILL');
  await run.done;
}

/** Copies Redis's files now. The function that it gives kills Redis and brings it back from that copy. */
export function rewindPoint(redis) {
  const copy = scratch();
  cpSync(redis.dir, copy, { recursive: true });
  return async () => {
    await redis.kill();
    rmSync(redis.dir, { recursive: true });
    cpSync(copy, redis.dir, { recursive: true });
    await redis.start();
  };
}
