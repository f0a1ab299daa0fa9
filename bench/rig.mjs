// Starts sites, Redis and crawlers, and measures them. It reads /proc, so it needs Linux.
import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { withFolder } from './folder.mjs';

export { withRedis } from './redis.mjs';
export { withFolder };

export const TRAWL = [process.execPath, fileURLToPath(new URL('../dist/cli.js', import.meta.url))];
export const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];

/** `site.seen()` gives what the server saw since the last call. */
export async function withSite(shape, use) {
  const server = fork(new URL('server.mjs', import.meta.url), [JSON.stringify(shape)]);
  const [seeds] = await once(server, 'message');
  const seen = async () => server.send('seen') && (await once(server, 'message'))[0];
  try {
    return await use({ seeds, seen, pages: shape.pages * (shape.hosts ?? 1) });
  } finally {
    server.kill();
  }
}

/** Starts a command. `done` gives its wall time, its CPU time and its peak private memory. */
export function start([command, ...args], cwd) {
  const startedAt = performance.now();
  const child = spawn(command, args.map(String), { cwd, stdio: ['ignore', 'ignore', 'pipe'], timeout: 3 * 3_600_000 });
  const result = { megabytes: 0, cpuSeconds: 0 };
  const run = { child, stderr: '' };
  child.stderr.on('data', (text) => {
    run.stderr = (run.stderr + text).slice(-2000);
  });
  const sampler = setInterval(() => {
    try {
      const kilobytes = /RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'latin1'))?.[1] ?? 0;
      const [user, system] = readFileSync(`/proc/${child.pid}/stat`, 'latin1').split(') ')[1].split(' ').slice(11, 13);
      result.megabytes = Math.max(result.megabytes, (kilobytes * 1024) / 1e6);
      result.cpuSeconds = (Number(user) + Number(system)) / 100;
    } catch {
      // It ended between the samples.
    }
  }, 100);
  run.done = once(child, 'exit')
    .then(([code]) => ({ ...result, code, stderr: run.stderr, seconds: (performance.now() - startedAt) / 1000 }))
    .finally(() => clearInterval(sampler));
  return run;
}

/** Runs a crawler in an empty folder. The run counts only if the server saw every page, once. */
export function crawl(site, command, { expected = site.pages, exits = [0] } = {}) {
  return withFolder(async (folder) => {
    const run = await start(command, folder).done;
    const seen = await site.seen();
    if (!exits.includes(run.code) || seen.pages !== (expected || seen.pages) || seen.repeats > 0) {
      throw new Error(
        `${command.join(' ').slice(0, 300)} exited ${run.code} after ${seen.pages} of ${expected} pages and ${seen.repeats} repeats.\n${run.stderr}`,
      );
    }
    return { ...run, ...seen, pace: seen.pages / run.seconds };
  });
}

export const flatOut = (site, ...more) => [
  ...TRAWL,
  'crawl',
  ...site.seeds,
  '-q',
  '--rate',
  'unlimited',
  '--host-concurrency',
  64,
  ...more,
];

/** Runs the contenders in turn, several times over, and gives each one's medians. */
export async function inTurn(rounds, contenders) {
  const runs = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, run] of Object.entries(contenders)) runs[name].push(await run());
  }
  const medians = (results) =>
    Object.fromEntries(Object.keys(results[0]).map((key) => [key, median(results.map((result) => result[key]))]));
  return Object.fromEntries(Object.entries(runs).map(([name, results]) => [name, medians(results)]));
}
