// Starts sites, Redis and crawlers, and measures them. It reads /proc, so it needs Linux.
import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';

export const TRAWL = [process.execPath, fileURLToPath(new URL('../dist/cli.js', import.meta.url))];
export const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];

export async function withFolder(use) {
  const folder = mkdtempSync(join(tmpdir(), 'trawl-bench-'));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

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

/** A Redis with an append-only file, as the docs recommend. */
export function withRedis(use) {
  return withFolder(async (dir) => {
    const probe = createServer().listen(0, '127.0.0.1');
    await once(probe, 'listening');
    const { port } = probe.address();
    await once(probe.close(), 'close');
    const flags = ['--port', port, '--bind', '127.0.0.1', '--dir', dir, '--save', '', '--appendonly', 'yes'];
    const server = spawn('redis-server', flags.map(String), { stdio: 'ignore' });
    const client = new Redis({ port, host: '127.0.0.1', protocol: 2 }).on('error', () => {});
    const info = async (...names) => {
      const text = await client.info();
      return names.reduce((sum, name) => sum + Number(new RegExp(`^${name}:(\\S+)`, 'm').exec(text)[1]), 0);
    };
    try {
      await client.ping();
      const cpuSeconds = () => info('used_cpu_sys', 'used_cpu_user');
      return await use({
        flags: ['--redis', `redis://127.0.0.1:${port}`],
        cpuSeconds,
        bytes: () => info('used_memory'),
      });
    } finally {
      client.disconnect();
      server.kill('SIGKILL');
      await once(server, 'exit');
    }
  });
}

/** Starts a command. `done` gives its wall time, its CPU time and its peak private memory. */
export function start([command, ...args], cwd) {
  const startedAt = performance.now();
  const child = spawn(command, args.map(String), { cwd, stdio: ['ignore', 'ignore', 'pipe'], timeout: 3_600_000 });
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
