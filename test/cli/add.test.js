import { expect, test } from 'vitest';
import { scratch } from '../support/processes.js';
import { links, serveSite } from '../support/site.js';
import { project } from '../support/trawl.js';

test("add names the crawl's --output in its advice, and why finds the seed waiting", async () => {
  const site = await serveSite({ '/': links() });
  const [crawl, output, seed] = [project(), scratch(), `${site.origin}/extra`];
  await crawl.crawl(site.url, '--output', output);
  const { stderr } = await crawl.run('add', seed);
  expect(stderr).toContain(`trawl resume ${crawl.name} --dir ${crawl.dir} --output ${output}`);
  const { stdout } = await crawl.run('why', seed, '--output', output, '--json');
  expect(JSON.parse(stdout)).toMatchObject({ state: 'waiting', reason: 'interrupted' });
});
