import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { crawl } from '../../apps/library/src/index.ts';
import { scratch } from '../support/processes.js';
import { sharedRedis } from '../support/redis.js';
import { serveSite } from '../support/site.js';

// The machine's own proxies must not reach a test.
for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];

/** For `describe.each`: each store's name, and a function that gives its options. */
export function bothStoreOptions() {
  const redis = sharedRedis();
  return [
    ['embedded', () => ({})],
    ['redis', () => ({ redis: redis.url })],
  ];
}

/** Runs a crawl through the library, and checks what must hold of every crawl. `again` runs the same name once more. */
export async function crawled(seeds, more = {}) {
  const options = { name: `crawl-${randomUUID().slice(0, 8)}`, dir: more.dir ?? scratch(), rate: 'unlimited', ...more };
  const run = crawl(seeds, options);
  const pages = [];
  for await (const page of run) pages.push(page);
  const report = await run.report;
  const byUrl = new Map(pages.map((page) => [page.url, page]));
  expect(byUrl.size, 'distinct lines').toBe(pages.length);
  expect(report.fetched + report.skipped, 'fetched + skipped').toBe(pages.length);
  expect(report.ok + report.redirects + report.errors + report.throttled).toBe(report.fetched);
  return {
    pages,
    report,
    page: (url) => byUrl.get(url),
    read: (file) => readFileSync(join(options.dir, options.name, file), 'utf8'),
    again: (changes) => crawled(seeds, { ...options, signal: undefined, ...changes }),
  };
}

/**
 * Serves two sites and crawls the first. `example` is a function of `{ a, b, port }`, their origins and the first's
 * port, and gives the `site` and `other` routes, `seeds` and `options`. It also gives what to expect: `requests` and
 * `otherRequests` (all but robots.txt), `pages` (a path or URL to some fields, or to null for no line), `report`, and
 * a function `also`.
 */
export async function checkExample(example, storeOptions) {
  const [site, other] = await Promise.all([serveSite({}), serveSite({})]);
  const wanted = example({ a: site.origin, b: other.origin, host: site.host, port: site.port });
  site.routes = wanted.site;
  other.routes = wanted.other ?? {};
  const result = await crawled(wanted.seeds ?? site.url, { ...wanted.options, ...storeOptions });

  if (wanted.requests) expect(site.paths().sort()).toEqual(wanted.requests.toSorted());
  expect(other.paths().sort()).toEqual((wanted.otherRequests ?? []).toSorted());
  for (const [key, fields] of Object.entries(wanted.pages ?? {})) {
    const page = result.page(key.startsWith('/') ? site.origin + key : key);
    const found = page && Object.fromEntries(Object.keys(fields ?? page).map((field) => [field, page[field]]));
    expect(found, key).toEqual(fields ?? undefined);
  }
  expect(result.report).toMatchObject(wanted.report ?? { state: 'finished' });
  await wanted.also?.({ ...result, site, other });
}
