// What it costs to write a crawl's results and to read them again.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeResults } from './generated-results.mjs';
import { sum } from './redis.mjs';
import { flatOut, start, TRAWL, withFolder, withRedis, withSite } from './rig.mjs';
import { atMost, figure, round } from './rows.mjs';

const SIZES = [250_000, 1_000_000];
const DOCUMENTS = [40_000, 400_000];
const SHARDS = 12;

async function run(args, folder) {
  const result = await start([...TRAWL, ...args], folder).done;
  if (result.code !== 0) throw new Error(`trawl ${args.join(' ')} exited ${result.code}.\n${result.stderr}`);
  return result;
}

/** Peak memory at two sizes. A crawl audits its baseline and compares with it, so one page is enough to time both. */
export async function results() {
  const runs = {};
  for (const size of SIZES) {
    await withSite({ pages: 1 }, (site) =>
      withFolder(async (folder) => {
        writeResults(join(folder, 'old'), size);
        const commands = {
          'audit and changes': ['crawl', ...site.seeds, '-q', '--baseline', 'old'],
          'export as CSV': ['export', 'old', '--dir', '.', '--format', 'csv'],
          'export as Parquet': ['export', 'old', '--dir', '.', '--format', 'parquet'],
        };
        for (const [name, args] of Object.entries(commands))
          runs[name] = [...(runs[name] ?? []), await run(args, folder)];
      }),
    );
  }
  return Object.entries(runs).flatMap(([name, [small, large]]) => [
    [name, `${round(small.megabytes)} MB at ${round(SIZES[0])} lines, ${round(large.megabytes)} at ${round(SIZES[1])}`],
    atMost('  memory, large against small', large.megabytes / small.megabytes, 1.25, 'times'),
    figure('  CPU a line', (large.cpuSeconds * 1e6) / SIZES[1], 'µs'),
  ]);
}

/** Peak memory of the chunks export at two sizes. */
export async function chunks() {
  const runs = [];
  for (const pages of DOCUMENTS) {
    await withSite({ pages, bytes: 3800 }, (site) =>
      withFolder(async (folder) => {
        await run(flatOut(site, '--name', 'site', '--markdown').slice(TRAWL.length), folder);
        runs.push(await run(['export', 'site', '--format', 'chunks', '-o', 'chunks.jsonl'], folder));
      }),
    );
  }
  const [small, large] = runs;
  return [
    ...runs.map(({ megabytes }, index) => figure(`${round(DOCUMENTS[index])} documents`, megabytes, 'MB')),
    atMost('memory, large against small', large.megabytes / small.megabytes, 1.25, 'times'),
    figure('CPU a document', (large.cpuSeconds * 1e6) / DOCUMENTS[1], 'µs'),
  ];
}

/** A worker writes nothing to disk but its parts, so the bytes that it sent there are its share of the writing. */
async function bytesByWorker(site, redis, folder, count) {
  const where = ['-q', '--output', 'output', ...redis.flags];
  const workers = Array.from({ length: count }, () => start([...TRAWL, 'worker', ...where], folder));
  try {
    const flags = ['--name', 'broad', '--shards', SHARDS, '--rate', 'unlimited', '--workers', 0];
    await run(['crawl', ...site.seeds, ...flags, ...where], folder);
    const { parts } = JSON.parse(readFileSync(join(folder, 'output/broad/manifest.json')));
    if (sum(parts.map(({ lines }) => lines)) !== site.pages) throw new Error('The output is not whole.');
    const written = ({ child }) =>
      Number(/^write_bytes: (\d+)/m.exec(readFileSync(`/proc/${child.pid}/io`, 'latin1'))[1]);
    return workers.map(written);
  } finally {
    for (const { child } of workers) child.kill();
    await Promise.all(workers.map(({ done }) => done));
  }
}

export async function writers() {
  const rows = [];
  for (const count of [1, 2, 4]) {
    const bytes = await withSite({ hosts: 600, pages: 100 }, (site) =>
      withRedis((redis) => withFolder((folder) => bytesByWorker(site, redis, folder, count))),
    );
    const share = (100 * Math.max(...bytes)) / sum(bytes);
    rows.push(
      atMost(
        `the busiest of ${count} writers`,
        share,
        count > 1 ? Math.round(150 / count) : undefined,
        '% of the bytes',
      ),
    );
  }
  return rows;
}
