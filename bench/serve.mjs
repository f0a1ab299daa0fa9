// How quickly `trawl serve` answers about a large crawl, and what watching costs a running one.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { urlOf, writeResults } from './generated-results.mjs';
import { flatOut, inTurn, median, start, TRAWL, withFolder, withSite } from './rig.mjs';
import { atLeast, atMost, figure } from './rows.mjs';

const PAGES = 400_000;
const MAX_MS = 300;

/** Set for the server that runs now. */
let headers;

/** Lends `use` the address of the server's crawls. */
async function withServer(dir, use) {
  const server = start([...TRAWL, 'serve', '--port', 0, '--dir', dir], dir);
  try {
    while (!/http:\S+\n/.test(server.stderr)) await once(server.child.stderr, 'data');
    headers = { authorization: `Bearer ${readFileSync(join(dir, '.serve-token'), 'utf8').trim()}` };
    return await use(`${/http:\S+/.exec(server.stderr)[0]}api/crawls`);
  } finally {
    server.child.kill();
    await server.done;
  }
}

async function millisecondsOf(url) {
  const startedAt = performance.now();
  const response = await fetch(url, { headers });
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text}`);
  return performance.now() - startedAt;
}

const REQUESTS = {
  'the first 50 pages': 'pages?limit=50',
  'by status and depth': 'pages?limit=50&status=4xx&depth=6',
  'by host': 'pages?limit=50&host=shop.example',
  'by finding': 'pages?limit=50&finding=broken-links',
  'a search': 'pages?limit=50&search=item+3999',
  'sorted by URL': 'pages?limit=50&sort=-url',
  'sorted by time': 'pages?limit=50&sort=-ms',
  'the page that all link to': `page?url=${urlOf(0)}`,
  'a URL without a line': 'page?url=https://shop.example/none',
  'the pace': 'pace',
  'the numbers of all findings': 'findings',
  '50 broken links': 'findings/broken-links?limit=50&offset=5000',
};

export function serve({ rounds }) {
  return withFolder((dir) => {
    writeResults(join(dir, 'large'), PAGES);
    return withServer(dir, async (crawls) => {
      const rows = [
        figure('indexing 400,000 lines, once', (await millisecondsOf(`${crawls}/large/pages`)) / 1000, 's'),
        figure('their findings, once', (await millisecondsOf(`${crawls}/large/findings`)) / 1000, 's'),
      ];
      for (const [what, path] of Object.entries(REQUESTS)) {
        // The slowest, since later answers may reuse what the first one computed.
        let slowest = 0;
        for (let round = 0; round < rounds; round++) {
          slowest = Math.max(slowest, await millisecondsOf(`${crawls}/large/${path}`));
        }
        rows.push(atMost(what, slowest, MAX_MS, 'ms'));
      }
      return rows;
    });
  });
}

/** Asks what an open overview asks, as often. Gives the times of the answers. */
async function watch(crawl, signal) {
  while (!signal.aborted && !(await fetch(`${crawl}/pace`, { headers })).ok) await sleep(200);
  const events = await fetch(`${crawl}/events`, { headers });
  events.body.pipeTo(new WritableStream(), { signal }).catch(() => {});
  const times = [];
  while (!signal.aborted) {
    times.push(await millisecondsOf(`${crawl}/pace`));
    times.push(await millisecondsOf(`${crawl}/pages?outcome=error&sort=-line&limit=6`));
    await sleep(2000, undefined, { signal }).catch(() => {});
  }
  return times;
}

function crawlBesideServer(site, { watched }) {
  return withFolder((dir) =>
    withServer(dir, async (crawls) => {
      const ended = new AbortController();
      const times = watched ? watch(`${crawls}/live`, ended.signal) : [0];
      const run = await start(flatOut(site, '--name', 'live', '--dir', dir), dir).done;
      ended.abort();
      const { pages } = await site.seen();
      if (run.code !== 0 || pages !== site.pages)
        throw new Error(`The crawl ended after ${pages} pages.\n${run.stderr}`);
      return { pace: pages / run.seconds, answerMs: median(await times) };
    }),
  );
}

export async function watching({ rounds }) {
  const { alone, watched } = await withSite({ pages: 20_000 }, (site) =>
    inTurn(rounds, {
      alone: () => crawlBesideServer(site, { watched: false }),
      watched: () => crawlBesideServer(site, { watched: true }),
    }),
  );
  return [
    figure('a crawl that nobody watches', alone.pace, 'pages/s'),
    atLeast('watched, as a share of that', watched.pace / alone.pace, 0.9, ''),
    atMost('an answer meanwhile (median)', watched.answerMs, MAX_MS, 'ms'),
  ];
}
