import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { crawl } from '../../dist/index.js';
import { scratch } from '../support/processes.js';
import { sharedRedis } from '../support/redis.js';
import { LEAF, serveSite } from '../support/site.js';
import { project, startTrawl, trawl } from '../support/trawl.js';

const redis = sharedRedis();

function saved(name, text) {
  const path = join(scratch(), name);
  writeFileSync(path, text);
  return path;
}

/** It returns within the default limit of 30 s, so only a shorter one gives a `handlerError`. */
const slowHandler = () =>
  saved('slow.mjs', 'export default () => new Promise((done) => setTimeout(() => done({ slow: true }), 20_000));');

const SOURCES = {
  flags: (threads) => ({ args: ['--threads', threads, '--process-timeout', '300ms'] }),
  variables: (threads) => ({ args: [], env: { TRAWL_THREADS: String(threads), TRAWL_PROCESS_TIMEOUT: '300ms' } }),
  'a config file': (threads) => ({
    args: ['--config', saved('c.yaml', `threads: ${threads}\nprocess-timeout: 300ms`)],
  }),
};

test.each(Object.keys(SOURCES))('a worker takes its threads and its time limit from %s', async (source) => {
  const wrong = SOURCES[source](0);
  const refused = await trawl(['worker', '--redis', redis.url, ...wrong.args], { env: wrong.env });
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/threads.* must be a whole number/i) });

  const site = await serveSite({ '/': LEAF });
  const job = project(['--redis', redis.url]);
  const handler = slowHandler();
  const { args, env } = SOURCES[source](1);
  startTrawl(['worker', '--name', job.name, ...job.where, '--handler', handler, ...args], { env });
  await job.crawl(site.url, '--workers', 0, '--handler', handler);
  expect(job.page(site.url).handlerError).toBeTypeOf('string');
});

test('the library takes its threads and its time limit from its options', async () => {
  const site = await serveSite({ '/': LEAF });
  const pages = [];
  const options = { dir: scratch(), handler: slowHandler(), threads: 1, processTimeout: '300ms' };
  for await (const page of crawl(site.url, options)) pages.push(page);
  expect(pages).toMatchObject([{ handlerError: expect.any(String) }]);
});
