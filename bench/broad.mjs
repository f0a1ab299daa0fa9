// What a broad crawl costs Redis, alone and as a Cluster.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sum } from './redis.mjs';
import { inTurn, start, TRAWL, withFolder, withRedis, withSite } from './rig.mjs';
import { atMost, figure, round } from './rows.mjs';

const BROAD = { hosts: 2000, huge: 5, cap: 50, children: 10, linksAway: 6, paragraphs: 6, latencyMs: 50 };

export async function withBroadWeb(shape, use) {
  const server = fork(new URL('broad-server.mjs', import.meta.url), [JSON.stringify(shape)]);
  const [{ seeds, pages, origins }] = await once(server, 'message');
  const ask = async (question) => server.send(question) && (await once(server, 'message'))[0];
  const flags = ['--scope', 'all', '--private', 'allow', '--max-pages-per-site', shape.cap, '-q'];
  try {
    const seen = () => ask('seen');
    return await use({ seeds, pages, origins, flags, seen, seenSoFar: () => ask('so far') });
  } finally {
    server.kill();
  }
}

export const reportIn = (folder) => JSON.parse(readFileSync(join(folder, 'crawls', 'broad', 'report.json'), 'utf8'));

/** What each master spent on one crawl by two workers. */
export function costOf(web, trawl, masters) {
  async function measure(redis, folder) {
    // A first crawl loads the scripts and the buffers, which do not grow with the URLs.
    await start([...trawl, 'crawl', ...web.seeds.slice(0, 30), '-d', 0, '-q', ...redis.flags], folder).done;
    await web.seen();
    const before = await redis.stats();
    const flags = ['--name', 'broad', '--workers', 2, '--trim-results', ...web.flags, ...redis.flags];
    const command = [...trawl, 'crawl', ...web.seeds, ...flags];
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
      atMost(`Redis time against its ${round(other.us)} µs`, one.us / other.us, 1.2, 'times'),
    ];
  });
}

/** `trawl report` on a finished crawl of 12 shards, which writes pages.jsonl and the reports from nothing. */
export function collect() {
  async function measure(site, redis, folder) {
    const detached = ['--name', 'broad', '--shards', 12, '--rate', 'unlimited', '-q', '--detach', ...redis.flags];
    await start([...TRAWL, 'crawl', ...site.seeds, ...detached], folder).done;
    await start([...TRAWL, 'worker', '--name', 'broad', '-q', ...redis.flags], folder).done;
    const file = join(folder, 'crawls', 'broad', 'pages.jsonl');
    const report = await start([...TRAWL, 'report', 'broad', '-q', ...redis.flags], folder).done;
    const lines = readFileSync(file, 'latin1').trimEnd().split('\n');
    if (lines.length !== site.pages) throw new Error(`pages.jsonl is not whole.\n${report.stderr}`);
    return [
      figure(`${site.pages} pages, collected and reported`, site.pages / report.cpuSeconds, 'pages a CPU second'),
    ];
  }
  return withSite({ hosts: 400, pages: 100 }, (site) =>
    withRedis((redis) => withFolder((folder) => measure(site, redis, folder))),
  );
}
