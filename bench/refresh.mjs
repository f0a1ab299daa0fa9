// The `refresh` scenario: what a night without changes costs, in CPU on saved pages and in memory on the generated site.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { graph } from './graph.mjs';
import { inTurn, start, TRAWL, withFolder } from './rig.mjs';
import { atMost, figure, round } from './rows.mjs';
import { savedPagesIn } from './saved.mjs';

const FLAGS = 'crawl --name nightly --refresh --rate unlimited --host-concurrency 16 -q'.split(' ');
const ETAG = '"1"';

/** Crawls twice. `bodyOf` gives a path's page, if it has one. The runs count only if the second got a 304 for each page. */
async function twoNights({ paths, bodyOf, headers, flags, expected }) {
  const answered = { 200: 0, 304: 0, 404: 0 };
  const server = createServer((request, response) => {
    const body = bodyOf(request.url);
    let status = request.headers['if-none-match'] === ETAG ? 304 : 200;
    if (body === undefined) status = 404;
    answered[status]++;
    if (status !== 200) response.writeHead(status).end();
    else response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', etag: ETAG, ...headers }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const seeds = paths.map((path) => `http://127.0.0.1:${server.address().port}${path}\n`);
  return withFolder(async (folder) => {
    writeFileSync(join(folder, 'seeds.txt'), seeds.join(''));
    async function night(status) {
      const run = await start([...TRAWL, ...FLAGS, ...flags, '--seeds', 'seeds.txt'], folder).done;
      if (run.code === 0 && answered[status] === expected) return run;
      throw new Error(
        `A night exited ${run.code} after ${answered[status]} of ${expected} × ${status}.\n${run.stderr}`,
      );
    }
    const first = await night(200);
    const second = await night(304);
    return { firstCpu: first.cpuSeconds, secondCpu: second.cpuSeconds, megabytes: second.megabytes };
  }).finally(() => server.close());
}

/** Saved pages link to the real web, so no link is followed. */
async function cpu(folder, rounds) {
  const bodies = new Map(
    savedPagesIn(folder).map((file, n) => {
      const bytes = readFileSync(file);
      return [`/${n}/`, file.endsWith('.gz') ? bytes : gzipSync(bytes)];
    }),
  );
  const { run } = await inTurn(rounds, {
    run: () =>
      twoNights({
        paths: [...bodies.keys()],
        bodyOf: (path) => bodies.get(path),
        headers: { 'content-encoding': 'gzip' },
        flags: ['--depth', 0, '--markdown'],
        expected: bodies.size,
      }),
  });
  return [
    figure(`first night, ${bodies.size} pages`, run.firstCpu, 's of CPU'),
    atMost(`no changes, ${round(run.secondCpu)} s`, (100 * run.secondCpu) / run.firstCpu, 33.3, '% of that'),
  ];
}

function generated(pages) {
  const web = graph({ pages });
  const bodyOf = (path) => (web.pageOf(path) < 0 ? undefined : web.html(web.pageOf(path)));
  return twoNights({ paths: ['/'], bodyOf, flags: [], expected: pages });
}

/** CPU is measured only with --pages. --full makes the generated sites ten times as large. */
export async function refresh({ rounds, pages, full }) {
  const rows = pages ? await cpu(pages, rounds) : [];
  const size = full ? 40_000 : 4000;
  const { small, big } = await inTurn(rounds, { small: () => generated(size), big: () => generated(10 * size) });
  return [
    ...rows,
    figure(`no changes, ${size} pages`, small.megabytes, 'MB'),
    atMost(`${10 * size} pages, ${round(big.megabytes)} MB`, big.megabytes / small.megabytes, 1.25, 'times the memory'),
  ];
}
