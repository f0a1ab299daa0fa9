import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { addSeeds, crawl, diff, resume, retry, why } from '../../apps/library/src/index.ts';
import { bothStoreOptions, crawled } from '../crawl/in-process.js';
import { changesOf, firstNightOn, SHOP } from '../crawl/nights.js';
import { gate } from '../serve/server.js';
import { scratch } from '../support/processes.js';
import { LEAF, links, serveSite } from '../support/site.js';

describe.each(bothStoreOptions())('on the %s store', (_, store) => {
  test('a program adds seeds to its running crawl, retries, resumes, explains and compares', async () => {
    const held = gate(LEAF);
    const site = await serveSite({ '/': links('/held', '/gone', '/busy'), '/held': held.route, '/extra': LEAF });
    site.routes['/busy'] = { status: 500 };
    const options = { ...store(), dir: scratch(), name: 'steered', rate: 'unlimited', retries: 0 };
    const run = crawl(site.url, options);
    await expect.poll(site.paths).toContain('/held');
    expect(await addSeeds('steered', [site.url, `${site.url}extra`], options)).toEqual({ queued: 1, running: true });
    held.open();
    expect(await run.report).toMatchObject({ ok: 3, errors: 2 });

    site.routes['/busy'] = LEAF;
    expect(await retry('steered', { ...options, host: 'other.test' })).toEqual({ queued: 0, running: false });
    expect(await retry('steered', options)).toEqual({ queued: 1, running: false });
    expect(await why('steered', `${site.url}busy`, options)).toMatchObject({ state: 'waiting' });
    expect(await resume('steered', options).report).toMatchObject({ state: 'finished', ok: 4, errors: 1 });
    expect(await why('steered', new URL('gone', site.url), options)).toMatchObject({
      page: { status: 404 },
      inlinks: { total: 1 },
    });

    await crawl(site.url, { ...options, name: 'plain' }).report;
    expect(await diff('plain', join(options.dir, 'steered'), options)).toEqual({
      changes: [{ url: `${site.url}extra`, change: 'added', what: [] }],
      added: 1,
      changed: 0,
      unchanged: 4,
      removed: 0,
      unreached: 0,
    });
  });

  test('an added seed stays in later rounds, without credentials, until it is excluded', async () => {
    const options = { headers: { 'X-Key': 'hush' } };
    const { site, first, dir } = await firstNightOn(store, SHOP(), options);
    const other = await serveSite({ '/': links('/a'), '/a': LEAF });
    await addSeeds(first.report.name, other.url, { ...store(), dir });
    expect((await first.again()).report.ok).toBe(6);
    for (let round = 0; round < 2; round++) {
      expect((await first.again()).report.changes).toEqual({ added: 0, changed: 0, unchanged: 6, removed: 0 });
    }
    expect(other.log.filter(({ headers }) => 'x-key' in headers)).toEqual([]);
    const last = await first.again({ exclude: `:${other.port}/` });
    expect(changesOf(last, site)).toEqual([`${other.url},removed,`, `${other.url}a,removed,`]);
  });
});

test('a round leaves no empty folders in an output', async () => {
  const site = await serveSite({ '/': '<p>Text</p>' });
  const output = scratch();
  const first = await crawled(site.url, { output, markdown: true, refresh: true });
  await first.again();
  expect(readdirSync(join(output, first.report.name))).not.toContain('next');
});

test('wrong input to a command rejects with a sentence', async () => {
  const dir = scratch();
  await expect(why('none', 'https://a.test/', { dir })).rejects.toThrow(/no crawl named "none"/);
  await expect(addSeeds('../up', 'https://a.test/', { dir })).rejects.toThrow(/name/);
  await expect(retry('none', { dir, status: 5 })).rejects.toThrow(/--status/);
  await expect(diff('a', 'b', { dri: dir })).rejects.toThrow(/"dri" in the options is not a setting/);
  await expect(resume('none', { dir }).report).rejects.toThrow(/no crawl named "none"/);
  await expect(resume('none', { dir, fresh: true }).report).rejects.toThrow(/not to resume/);
});
