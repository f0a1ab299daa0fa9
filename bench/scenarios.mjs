import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { broad, collect } from './broad.mjs';
import { endurance } from './endurance.mjs';
import { crawlee, fromDebian, scrapy, wget2 } from './peers.mjs';
import { real } from './real.mjs';
import { refresh } from './refresh.mjs';
import { chunks, results, writers } from './results.mjs';
import { crawl, flatOut, inTurn, start, TRAWL, withFolder, withRedis, withSite } from './rig.mjs';
import { atLeast, atMost, figure, pace, round } from './rows.mjs';
import { serve, watching } from './serve.mjs';

const SITE = { pages: 40_000 };

const throughRedis = (site, ...more) =>
  withRedis(async (redis) => {
    const run = await crawl(site, flatOut(site, ...redis.flags, ...more));
    return { ...run, redisUs: ((await redis.cpuSeconds()) * 1e6) / run.pages };
  });

async function speed({ rounds }) {
  const { embedded, redis, native } = await withSite(SITE, (site) =>
    inTurn(rounds, {
      embedded: () => crawl(site, flatOut(site)),
      redis: () => throughRedis(site),
      native: () => crawl(site, wget2(site)),
    }),
  );
  return [
    ...[pace('trawl, embedded', embedded), pace('trawl, Redis', redis), pace('wget2', native)],
    atLeast('embedded against wget2', embedded.pace / native.pace, 1, 'times'),
    atLeast('Redis against wget2', redis.pace / native.pace, 0.8, 'times'),
    atMost('Redis time a page', redis.redisUs, 50, 'µs'),
    atMost('private memory, embedded', embedded.megabytes, 160, 'MB'),
    atMost('private memory, Redis', redis.megabytes, 160, 'MB'),
  ];
}

/** The slow peers get a smaller site unless --full is given, and their start-up is not held against them. */
async function peers({ rounds, full }) {
  const { ours, ...theirs } = await withSite(SITE, (site) =>
    withSite(full ? SITE : { pages: 4000 }, (smaller) =>
      inTurn(rounds, {
        ours: () => throughRedis(site),
        Crawlee: () => crawl(smaller, crawlee(smaller)),
        Scrapy: () => crawl(smaller, scrapy(smaller)),
      }),
    ),
  );
  return [
    pace('trawl, Redis', ours),
    ...Object.entries(theirs).flatMap(([name, { pages, busySeconds }]) => [
      figure(`${name}, ${pages} pages`, pages / busySeconds, 'pages/s'),
      atLeast(`Redis against ${name}`, (ours.pace * busySeconds) / pages, 25, 'times'),
    ]),
  ];
}

/** Each worker gets as many pages, so that the first few depths, which are too narrow to share, weigh the same. */
async function scaling() {
  const runs = [];
  for (const count of [1, 2, 4, 8]) {
    const run = await withSite({ pages: 3000 * count, latencyMs: 200 }, (site) =>
      withRedis(async (redis) => {
        const workers = Array.from({ length: count }, () => start([...TRAWL, 'worker', '-c', 32, ...redis.flags]));
        while (!workers.every(({ stderr }) => stderr.includes('is ready'))) await sleep(50);
        return crawl(site, flatOut(site, ...redis.flags, '--workers', 0, '--host-concurrency', 256)).finally(() => {
          for (const { child } of workers) child.kill();
          return Promise.all(workers.map(({ done }) => done));
        });
      }),
    );
    runs.push({ count, whole: run.pages / run.busySeconds, late: run.pages / 2 / run.secondHalfSeconds });
  }
  return runs.flatMap(({ count, whole, late }) => [
    atLeast(`${count} × 32 open, ${round(whole)} pages/s`, (100 * whole) / count / runs[0].whole, 90, '% of linear'),
    figure(`  its second half, ${round(late)} pages/s`, (100 * late) / count / runs[0].late, '% of linear'),
  ]);
}

async function hosts({ rounds }) {
  const { one, embedded, oneRedis, redis } = await withSite(SITE, (single) =>
    withSite({ hosts: 2000, pages: 20 }, (site) =>
      inTurn(rounds, {
        one: () => crawl(single, flatOut(single)),
        embedded: () => crawl(site, flatOut(site)),
        oneRedis: () => throughRedis(single),
        redis: () => throughRedis(site),
      }),
    ),
  );
  return [
    atLeast(`embedded, ${round(embedded.pace)} pages/s`, embedded.pace / one.pace, 0.5, 'times one host'),
    atLeast(`Redis, ${round(redis.pace)} pages/s`, redis.pace / oneRedis.pace, 0.5, 'times one host'),
    figure('sockets at most', Math.max(embedded.peakSockets, redis.peakSockets), 'sockets'),
    atMost('private memory, embedded', embedded.megabytes, 160, 'MB'),
    atMost('private memory, Redis', redis.megabytes, 160, 'MB'),
  ];
}

/** The default pace on many hosts, where each page needs its own calls to the store. */
function polite() {
  return withSite({ hosts: 100, pages: 400, latencyMs: 200 }, (site) =>
    withRedis(async (redis) => {
      const run = await crawl(site, [...TRAWL, 'crawl', ...site.seeds, '-q', ...redis.flags]);
      return [
        pace('100 hosts, Redis', run),
        atMost('Redis time a page', ((await redis.cpuSeconds()) * 1e6) / run.pages, 80, 'µs'),
        atMost('private memory', run.megabytes, 160, 'MB'),
      ];
    }),
  );
}

function chain({ rounds }) {
  return withSite({ pages: 2000, chain: true }, async (site) => {
    for (let n = 0; n < site.pages; n++)
      await new Promise((done) => get(site.seeds[0], (answer) => answer.resume().on('end', done)));
    const { busySeconds: fetchSeconds } = await site.seen();
    const runs = await inTurn(rounds, { embedded: () => crawl(site, flatOut(site)), Redis: () => throughRedis(site) });
    return Object.entries(runs).map(([name, run]) =>
      atMost(name, ((run.busySeconds - fetchSeconds) * 1000) / run.pages, 5, 'ms a page on top of the fetch'),
    );
  });
}

/** Both stores side by side, since neither is busy. */
async function paced() {
  const run = (flags) =>
    withSite(SITE, (site) => crawl(site, [...TRAWL, 'crawl', ...site.seeds, '-q', '--rate', 55, ...flags]));
  const runs = await Promise.all([run([]), withRedis((redis) => run(redis.flags))]);
  return runs.map(({ seconds, megabytes }, index) =>
    atMost(`${['embedded', 'Redis'][index]}, ${round(seconds / 60)} min`, megabytes, 100, 'MB'),
  );
}

async function large({ rounds }) {
  const rows = [];
  for (const [name, run] of Object.entries({ embedded: (site) => crawl(site, flatOut(site)), Redis: throughRedis })) {
    const { small, big } = await inTurn(rounds, {
      small: () => withSite(SITE, (site) => run(site)),
      big: () => withSite({ pages: 400_000 }, (site) => run(site)),
    });
    rows.push(
      atMost(`${name}, ${round(big.megabytes)} MB`, big.megabytes / small.megabytes, 1.25, 'times the memory'),
      atMost(`${name}, ${round(big.pace)} pages/s`, small.pace / big.pace, 1.3, 'times the time a page'),
    );
  }
  return rows;
}

async function memory() {
  const grown = (use) =>
    withRedis(async (redis) => {
      // A first crawl loads the scripts and the buffers, which do not grow with the URLs.
      await withSite({ pages: 1000 }, (site) => crawl(site, flatOut(site, ...redis.flags)));
      const before = await redis.bytes();
      const urls = await use(redis.flags);
      return ((await redis.bytes()) - before) / urls;
    });
  const waiting = await grown((flags) =>
    withSite({ pages: 200_000, longUrls: true, bytes: 4000 }, async (site) => {
      const { stderr } = await withFolder(
        (folder) =>
          start(
            flatOut(site, ...flags, '--depth', 3, '--trim-results').filter((word) => word !== '-q'),
            folder,
          ).done,
      );
      return Number(/Remaining +([\d,]+)/.exec(stderr)[1].replaceAll(',', ''));
    }),
  );
  const finished = (...more) =>
    grown((flags) =>
      withSite({ ...SITE, bytes: 4000 }, async (site) => (await crawl(site, flatOut(site, ...flags, ...more))).pages),
    );
  return [
    atMost('a waiting URL of 60 characters', waiting, 100, 'bytes'),
    atMost('a finished URL with --trim-results', await finished('--trim-results'), 25, 'bytes'),
    figure('a finished URL without', await finished(), 'bytes'),
  ];
}

function startup({ rounds }) {
  return withSite({ pages: 1 }, async (site) => {
    const { bare, help, one } = await inTurn(5 * rounds, {
      bare: () => start([process.execPath, '-e', 0]).done,
      help: () => start([...TRAWL, '--help']).done,
      one: () => crawl(site, flatOut(site)),
    });
    return [
      atMost(`--help, ${round(help.seconds * 1000)} ms`, help.seconds / bare.seconds, 3, 'times node -e 0'),
      atMost(`a one-page crawl, ${round(one.seconds * 1000)} ms`, one.seconds / bare.seconds, 10, 'times node -e 0'),
    ];
  });
}

async function against(site, rounds, ours, theirs, options) {
  const { trawl, native } = await inTurn(rounds, {
    trawl: () => crawl(site, flatOut(site, ...ours), options),
    native: () => crawl(site, wget2(site, ...theirs), options),
  });
  return [
    pace(`trawl, ${trawl.pages} pages`, trawl),
    pace(`wget2, ${native.pages} pages`, native),
    figure('against wget2', trawl.pace / native.pace, 'times'),
  ];
}

function https({ rounds }) {
  return withFolder((folder) => {
    const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
    execFileSync(
      'openssl',
      [...'req -x509 -newkey rsa:2048 -nodes -subj /CN=bench'.split(' '), '-keyout', key, '-out', cert],
      { stdio: 'ignore' },
    );
    const tls = { key: readFileSync(key, 'utf8'), cert: readFileSync(cert, 'utf8') };
    return withSite({ ...SITE, tls }, (site) =>
      against(site, rounds, ['-k'], ['--no-check-certificate', '--no-ocsp', '--compression=gzip']),
    );
  });
}

/** Both crawlers keep to the loopback host. wget2 exits 8 after a 404, which every file that is not HTML gets here. */
function manual({ rounds }) {
  const folder = fromDebian('python3.11-doc', '/usr/share/doc/python3.11/html');
  return withSite({ folder }, (site) => against(site, rounds, [], [], { expected: 0, exits: [0, 8] }));
}

export const SCENARIOS = {
  real,
  speed,
  peers,
  scaling,
  hosts,
  polite,
  broad,
  collect,
  writers,
  results,
  chunks,
  chain,
  memory,
  startup,
  https,
  manual,
  large,
  refresh,
  paced,
  serve,
  watching,
  endurance,
};
