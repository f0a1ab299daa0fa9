// What a broad crawl costs Redis, alone and as a Cluster, and whether a long one stays whole through kills.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from './redis.mjs';
import { inTurn, start, TRAWL, withFolder, withRedis, withSite } from './rig.mjs';
import { atLeast, atMost, figure, round } from './rows.mjs';

const BROAD = { hosts: 2000, huge: 5, cap: 50, latencyMs: 50 };

async function withBroadWeb(shape, use) {
  const server = fork(new URL('broad-server.mjs', import.meta.url), [JSON.stringify(shape)]);
  const [{ seeds, pages }] = await once(server, 'message');
  const ask = async (question) => server.send(question) && (await once(server, 'message'))[0];
  const flags = ['--scope', 'all', '--private', 'allow', '--max-pages-per-site', shape.cap, '--trim-results', '-q'];
  try {
    return await use({ seeds, pages, flags, seen: () => ask('seen'), seenSoFar: () => ask('so far') });
  } finally {
    server.kill();
  }
}

const reportIn = (folder) => JSON.parse(readFileSync(join(folder, 'crawls', 'broad', 'report.json'), 'utf8'));

/** What each master spent on one crawl by two workers. */
function costOf(web, trawl, masters) {
  async function measure(redis, folder) {
    // A first crawl loads the scripts and the buffers, which do not grow with the URLs.
    await start([...trawl, 'crawl', ...web.seeds.slice(0, 30), '-d', 0, '-q', ...redis.flags], folder).done;
    await web.seen();
    const before = await redis.stats();
    const command = [...trawl, 'crawl', ...web.seeds, '--name', 'broad', '--workers', 2, ...web.flags, ...redis.flags];
    const { code, stderr, seconds } = await start(command, folder).done;
    const { pages, repeats } = await web.seen();
    if (code !== 0 || pages !== web.pages || repeats > 0) {
      throw new Error(
        `The crawl exited ${code} after ${pages} of ${web.pages} pages and ${repeats} repeats.\n${stderr}`,
      );
    }
    const after = await redis.stats();
    const spent = (name) => after.map((stats, node) => stats[name] - before[node][name]);
    const busiest = (name) => (100 * Math.max(...spent(name))) / sum(spent(name));
    return {
      pace: pages / seconds,
      scripts: sum(spent('scripts')) / pages,
      us: (sum(spent('cpuSeconds')) * 1e6) / pages,
      bytes: sum(spent('bytes')) / (pages + reportIn(folder).remaining),
      cpuShare: busiest('cpuSeconds'),
      memoryShare: busiest('bytes'),
    };
  }
  return withRedis((redis) => withFolder((folder) => measure(redis, folder)), { masters });
}

/** 2,000 hosts at the default pace, 50 pages a site: one Redis beside three masters, and beside the build in `against`. */
export function broad({ against, rounds }) {
  return withBroadWeb(BROAD, async (web) => {
    const { one, three, other } = await inTurn(rounds, {
      one: () => costOf(web, TRAWL, 1),
      three: () => costOf(web, TRAWL, 3),
      ...(against && { other: () => costOf(web, [process.execPath, against], 1) }),
    });
    const rows = [
      figure(`one Redis, ${web.pages} pages`, one.pace, 'pages/s'),
      atMost('scripts a page', one.scripts, 1.5, 'scripts'),
      figure('Redis time a page', one.us, 'µs'),
      atMost('memory a known URL', one.bytes, 250, 'bytes'),
      figure('three masters', three.pace, 'pages/s'),
      figure('scripts a page', three.scripts, 'scripts'),
      atMost(`Redis time a page, ${round(three.us)} µs`, three.us / one.us, 1.5, 'times one Redis'),
      atMost("the busiest's share of CPU", three.cpuShare, 45, '%'),
      atMost("the busiest's share of memory", three.memoryShare, 45, '%'),
    ];
    if (other === undefined) return rows;
    return [
      ...rows,
      figure('--against, one Redis', other.pace, 'pages/s'),
      figure('scripts a page', other.scripts, 'scripts'),
      figure('memory a known URL', other.bytes, 'bytes'),
      atMost(`Redis time against its ${round(other.us)} µs`, one.us / other.us, 0.33, 'times'),
    ];
  });
}

/**
 * `trawl report` on a finished crawl of 12 shards, which writes pages.jsonl and its index from nothing. A second one
 * only starts and writes the reports, so the difference is what collecting costs.
 */
export function collect() {
  async function measure(site, redis, folder) {
    const detached = ['--name', 'broad', '--shards', 12, '--rate', 'unlimited', '-q', '--detach', ...redis.flags];
    await start([...TRAWL, 'crawl', ...site.seeds, ...detached], folder).done;
    await start([...TRAWL, 'worker', '--name', 'broad', '-q', ...redis.flags], folder).done;
    const file = join(folder, 'crawls', 'broad', 'pages.jsonl');
    const report = () => start([...TRAWL, 'report', 'broad', '-q', ...redis.flags], folder).done;
    const [first, second] = [await report(), await report()];
    if ((await distinctLinesIn(file)).lines !== site.pages)
      throw new Error(`pages.jsonl is not whole.\n${first.stderr}`);
    const collecting = first.cpuSeconds - second.cpuSeconds;
    return [
      atLeast(`${site.pages} pages, collected and indexed`, site.pages / collecting, 20_000, 'pages a CPU second'),
      figure('with the start and the reports', site.pages / first.cpuSeconds, 'pages a CPU second'),
    ];
  }
  return withSite({ hosts: 400, pages: 100 }, (site) =>
    withRedis((redis) => withFolder((folder) => measure(site, redis, folder))),
  );
}

async function distinctLinesIn(file) {
  const urls = new Set();
  let lines = 0;
  for await (const line of createInterface({ input: createReadStream(file) })) {
    urls.add(JSON.parse(line).url);
    lines++;
  }
  return { lines, urls: urls.size };
}

const ENDURANCE_CAP = 1000;
const ENDURANCE_TAIL_HOSTS = 3000;
/** A run that fetches nothing for this long has failed. `start` also ends each process after three hours. */
const STALL_SECONDS = 120;

/** About `size` pages on three masters. A worker, a master and the coordinator are each killed, twice. */
export function endurance({ size }) {
  const cap = Math.min(ENDURANCE_CAP, Math.ceil(size / 200));
  const huge = Math.ceil(size / cap);
  const shape = { hosts: huge + 100 + Math.min(ENDURANCE_TAIL_HOSTS, huge * 2), huge, cap, latencyMs: 50 };
  return withBroadWeb(shape, (web) =>
    withRedis((redis) => withFolder((folder) => endure(web, redis, folder)), { masters: 3 }),
  );
}

async function endure(web, redis, folder) {
  writeFileSync(join(folder, 'seeds.txt'), web.seeds.join('\n'));
  const flags = ['--seeds', 'seeds.txt', '--name', 'broad', '--workers', 0, ...web.flags, ...redis.flags];
  const startCoordinator = () => start([...TRAWL, 'crawl', ...flags], folder);
  const startWorker = () => start([...TRAWL, 'worker', '-q', ...redis.flags], folder);
  const running = { coordinator: startCoordinator(), first: startWorker(), second: startWorker() };
  let earlierCpuSeconds = 0;

  async function restart(role, startAgain) {
    running[role].child.kill('SIGKILL');
    await running[role].done;
    running[role] = startAgain();
  }
  async function restartNode(node) {
    earlierCpuSeconds += (await node.stats()).cpuSeconds;
    await node.kill();
    await node.start();
  }
  const kills = [
    () => restart('first', startWorker),
    () => restartNode(redis.nodes[0]),
    () => restart('coordinator', startCoordinator),
    () => restart('second', startWorker),
    () => restartNode(redis.nodes[1]),
    () => restart('coordinator', startCoordinator),
  ];

  const startedAt = performance.now();
  let peak = [];
  try {
    let dealt = 0;
    let last = { pages: 0, at: startedAt };
    while (running.coordinator.child.exitCode === null) {
      await sleep(1000);
      const { pages } = await web.seenSoFar();
      if (pages > last.pages) last = { pages, at: performance.now() };
      if (pages < web.pages && performance.now() - last.at > STALL_SECONDS * 1000) {
        throw new Error(`The crawl stalled at ${pages} of ${web.pages} pages.\n${running.coordinator.stderr}`);
      }
      const bytes = (await redis.stats()).map((stats) => stats.bytes);
      if (sum(bytes) > sum(peak)) peak = bytes;
      if (dealt < kills.length && pages > (web.pages * (dealt + 1)) / (kills.length + 2)) await kills[dealt++]();
    }
    if (dealt < kills.length) throw new Error(`The crawl ended after ${dealt} kills.\n${running.coordinator.stderr}`);
  } finally {
    for (const { child } of Object.values(running)) child.kill('SIGKILL');
  }

  const seconds = (performance.now() - startedAt) / 1000;
  const [coordinator, ...workers] = await Promise.all(Object.values(running).map(({ done }) => done));
  const { pages, repeats } = await web.seen();
  const { lines, urls } = await distinctLinesIn(join(folder, 'crawls', 'broad', 'pages.jsonl'));
  const { fetched, remaining } = reportIn(folder);
  if (coordinator.code !== 0 || [pages, lines, urls, fetched].some((count) => count !== web.pages)) {
    const counts = JSON.stringify({ expected: web.pages, pages, lines, urls, fetched });
    throw new Error(`The crawl exited ${coordinator.code} with ${counts}.\n${coordinator.stderr}`);
  }
  return [
    figure(`${pages} pages, each once, ${round(seconds)} s`, pages / seconds, 'pages/s'),
    figure(`fetched again after ${kills.length} kills`, repeats, 'pages'),
    figure('Redis time a page', ((earlierCpuSeconds + (await redis.cpuSeconds())) * 1e6) / pages, 'µs'),
    figure(`Redis at its peak, ${round(sum(peak) / 1e6)} MB`, sum(peak) / (fetched + remaining), 'bytes a known URL'),
    atMost("the busiest's share of memory", (100 * Math.max(...peak)) / sum(peak), 45, '%'),
    figure('private memory, a worker', Math.max(...workers.map(({ megabytes }) => megabytes)), 'MB'),
    figure('private memory, the coordinator', coordinator.megabytes, 'MB'),
  ];
}
