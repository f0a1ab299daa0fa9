// Whether a long crawl on three masters stays whole through kills, and what it takes.
import { createReadStream, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { reportIn, withBroadWeb } from './broad.mjs';
import { PageSet } from './page-set.mjs';
import { sum } from './redis.mjs';
import { start, TRAWL, withFolder, withRedis } from './rig.mjs';
import { atLeast, atMost, figure, round } from './rows.mjs';

const MAX_PAGES_PER_SITE = 1000;
const MIN_LARGE_SITES = 1000;
const MAX_TAIL_HOSTS = 3000;
/** Each page of a large site finds one more new URL than this, so five million pages leave 30 million waiting. */
const WAITING_PER_PAGE = 6;
/** At the default rate, the last sites to begin would leave the workers idle for minutes. */
const RATE = 20;
const MAX_REDIS_BYTES = 4e9;
/** A run that fetches nothing for this long has failed. `start` also ends each process after three hours. */
const STALL_SECONDS = 180;
const PROGRESS_SECONDS = 30;

/** At least `size` pages on three masters. A worker, a master and the coordinator are each killed, twice. */
export function endurance({ size }) {
  const cap = Math.min(MAX_PAGES_PER_SITE, Math.ceil(size / MIN_LARGE_SITES));
  const huge = Math.ceil(size / cap);
  const hosts = huge + 100 + Math.min(MAX_TAIL_HOSTS, huge);
  // Its pages are short, with 11 links, so that two cores can serve, fetch and store five million in under an hour.
  const shape = { hosts, huge, cap, children: WAITING_PER_PAGE + 1, linksAway: 2, paragraphs: 1, latencyMs: 50 };
  return withBroadWeb(shape, (web) =>
    withRedis((redis) => withFolder((folder) => endure(web, redis, folder, size)), { masters: 3 }),
  );
}

/** The coordinator and two workers. `ended` has the figures of each process that has exited, by role. */
function startFleet(web, redis, folder) {
  writeFileSync(join(folder, 'seeds.txt'), web.seeds.join('\n'));
  const shared = ['--output', join(folder, 'output'), ...redis.flags];
  const settings = ['--seeds', 'seeds.txt', '--name', 'broad', '--rate', RATE, ...web.flags];
  const commands = {
    coordinator: ['crawl', '--workers', 0, ...settings, ...shared],
    first: ['worker', '-q', ...shared],
    second: ['worker', '-q', ...shared],
  };
  const running = {};
  const ended = { coordinator: [], first: [], second: [] };
  const begin = (role) => {
    running[role] = start([...TRAWL, ...commands[role]], folder);
  };
  async function kill(role) {
    running[role].child.kill('SIGKILL');
    ended[role].push(await running[role].done);
  }
  Object.keys(commands).forEach(begin);
  return {
    running,
    ended,
    restart: (role) => kill(role).then(() => begin(role)),
    stop: () => Promise.all(Object.keys(commands).map(kill)),
  };
}

const hasExited = ({ child }) => child.exitCode !== null || child.signalCode !== null;

/** Deals the kills and watches Redis until the coordinator exits. */
async function watch(web, redis, fleet) {
  const startedAt = performance.now();
  const seconds = () => (performance.now() - startedAt) / 1000;
  const say = (text) => console.log(`  ${seconds().toFixed(0).padStart(5)} s  ${text}`);
  const run = { peak: [], redisSeconds: 0, restartSeconds: 0, fetchSeconds: 0, kills: 0 };

  async function restartNode(node) {
    run.redisSeconds += (await node.stats()).cpuSeconds;
    const killedAt = seconds();
    await node.kill();
    await node.start();
    run.restartSeconds = Math.max(run.restartSeconds, seconds() - killedAt);
    // Reading the append-only file is no part of a page's cost.
    run.redisSeconds -= (await node.stats()).cpuSeconds;
  }
  const kills = [
    ['a worker', () => fleet.restart('first')],
    ['a master', () => restartNode(redis.nodes[0])],
    ['the coordinator', () => fleet.restart('coordinator')],
    ['a worker', () => fleet.restart('second')],
    ['a master', () => restartNode(redis.nodes[1])],
    ['the coordinator', () => fleet.restart('coordinator')],
  ];

  let fetched = 0;
  let shown = { pages: 0, at: 0 };
  while (!hasExited(fleet.running.coordinator)) {
    await sleep(1000);
    const { pages } = await web.seenSoFar();
    const bytes = (await redis.stats()).map((stats) => stats.bytes);
    if (pages > fetched) [fetched, run.fetchSeconds] = [pages, seconds()];
    if (sum(bytes) > sum(run.peak)) run.peak = bytes;

    const dead = [fleet.running.first, fleet.running.second].find(hasExited);
    if (dead) throw new Error(`A worker exited at ${pages} pages.\n${dead.stderr}`);
    if (sum(bytes) > MAX_REDIS_BYTES) throw new Error(`Redis passed ${MAX_REDIS_BYTES / 1e9} GB at ${pages} pages.`);
    if (pages < web.pages && seconds() - run.fetchSeconds > STALL_SECONDS) {
      throw new Error(`The crawl stalled at ${pages} of ${web.pages} pages.\n${fleet.running.coordinator.stderr}`);
    }
    if (seconds() - shown.at >= PROGRESS_SECONDS) {
      const pace = (pages - shown.pages) / (seconds() - shown.at);
      say(`${pages} of ${web.pages} pages, ${round(pace)} a second, ${round(sum(bytes) / 1e6)} MB in Redis`);
      shown = { pages, at: seconds() };
    }
    if (run.kills < kills.length && pages > (web.pages * (run.kills + 1)) / (kills.length + 2)) {
      const [victim, restart] = kills[run.kills++];
      await restart();
      say(`killed ${victim} at ${pages} pages, and started it again`);
    }
  }
  if (run.kills < kills.length) {
    throw new Error(`The crawl ended after ${run.kills} kills.\n${fleet.running.coordinator.stderr}`);
  }
  say('the coordinator has exited');
  return { ...run, seconds: seconds(), redisSeconds: run.redisSeconds + (await redis.cpuSeconds()) };
}

const LINE_START = /^\{"url":"(http:\/\/[^/]+)\/(?:p\/(\d+))?"/;
const LINE_START_BYTES = 64;

/** Counts the pages in streams of lines. It reads only each line's start, since parsing them all takes minutes. */
async function pagesIn(streams, origins) {
  const hostOf = new Map(origins.map((origin, host) => [origin, host]));
  const recorded = new PageSet(origins.length);
  for (const stream of streams) {
    let rest = Buffer.alloc(0);
    for await (const chunk of stream) {
      const bytes = Buffer.concat([rest, chunk]);
      let from = 0;
      for (let end = bytes.indexOf('\n'); end >= 0; end = bytes.indexOf('\n', from)) {
        const [, origin, page = 0] = LINE_START.exec(bytes.toString('latin1', from, from + LINE_START_BYTES)) ?? [];
        if (!hostOf.has(origin)) throw new Error(`This line is of no page: ${bytes.subarray(from, end)}`);
        recorded.add(hostOf.get(origin), Number(page));
        from = end + 1;
      }
      rest = bytes.subarray(from);
    }
    if (rest.length > 0) throw new Error(`This line is cut short: ${rest}`);
  }
  return recorded;
}

const LARGE_READS = { highWaterMark: 2 ** 20, chunkSize: 2 ** 20 };

function* partsOf(output) {
  const { parts } = JSON.parse(readFileSync(join(output, 'manifest.json'), 'utf8'));
  for (const { file } of parts) yield createReadStream(join(output, file), LARGE_READS).pipe(createGunzip(LARGE_READS));
}

/** Throws unless the server, the report, pages.jsonl and the output all have every page, and the last two once. */
async function checkWhole(web, folder, served) {
  const [inFolder, inOutput] = await Promise.all([
    pagesIn([createReadStream(join(folder, 'crawls', 'broad', 'pages.jsonl'), LARGE_READS)], web.origins),
    pagesIn(partsOf(join(folder, 'output', 'broad')), web.origins),
  ]);
  const counts = { served, ok: reportIn(folder).ok, inFolder: inFolder.pages, inOutput: inOutput.pages };
  const repeats = inFolder.repeats + inOutput.repeats;
  if (repeats > 0 || Object.values(counts).some((count) => count !== web.pages)) {
    throw new Error(`Expected ${web.pages} pages, each once, and found ${JSON.stringify({ ...counts, repeats })}.`);
  }
}

async function endure(web, redis, folder, size) {
  const fleet = startFleet(web, redis, folder);
  const run = await watch(web, redis, fleet).finally(fleet.stop);
  const coordinators = fleet.ended.coordinator;
  const workers = [...fleet.ended.first, ...fleet.ended.second];
  const { code, stderr } = coordinators.at(-1);
  if (code !== 0) throw new Error(`The crawl exited ${code}.\n${stderr}`);
  const { pages, repeats } = await web.seen();
  await checkWhole(web, folder, pages);

  // The page limit keeps these URLs from being fetched, so the most wait at the end.
  const { remaining } = reportIn(folder);
  const peakBytes = sum(run.peak);
  const microsecondsAPage = (processes) => (sum(processes.map(({ cpuSeconds }) => cpuSeconds)) * 1e6) / pages;
  const peakMegabytes = (processes) => Math.max(...processes.map(({ megabytes }) => megabytes));
  return [
    figure(`${pages} pages, each once, ${round(run.fetchSeconds)} s`, pages / run.fetchSeconds, 'pages/s'),
    figure('from the last page to the exit', run.seconds - run.fetchSeconds, 's'),
    figure(`fetched again after ${run.kills} kills`, repeats, 'pages'),
    figure("a master's restart, at most", run.restartSeconds, 's'),
    atLeast('waiting at the end', remaining, WAITING_PER_PAGE * size, 'URLs'),
    atMost('Redis at its peak', peakBytes / 1e6, MAX_REDIS_BYTES / 1e6, 'MB'),
    figure('the same, for each known URL', peakBytes / (pages + remaining), 'bytes'),
    atMost("the busiest's share of memory", (100 * Math.max(...run.peak)) / peakBytes, 45, '%'),
    figure('Redis time a page', (run.redisSeconds * 1e6) / pages, 'µs'),
    figure("the workers' time a page", microsecondsAPage(workers), 'µs'),
    figure("the coordinator's, with its reports", microsecondsAPage(coordinators), 'µs'),
    figure('private memory, a worker', peakMegabytes(workers), 'MB'),
    figure('the coordinator, with its reports', peakMegabytes(coordinators), 'MB'),
  ];
}
