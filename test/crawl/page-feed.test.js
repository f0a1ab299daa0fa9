import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PageFeed } from '../../apps/library/src/page-feed.ts';
import { scratch } from '../support/processes.js';

/** Writes pages.jsonl, and gives its size. */
function write(feed, ...urls) {
  const text = urls.map((url) => `${JSON.stringify({ url })}\n`).join('');
  writeFileSync(feed.path, text);
  return text.length;
}

async function readerAfterTwoPages() {
  const feed = new PageFeed();
  feed.path = join(scratch(), 'pages.jsonl');
  feed.grewTo(write(feed, 'a', 'b'));
  const pages = feed.pages();
  expect([(await pages.next()).value, (await pages.next()).value]).toEqual([{ url: 'a' }, { url: 'b' }]);
  return { feed, pages };
}

test('the loop ends when the file is cut and the run ends while its body is busy', { timeout: 5000 }, async () => {
  const { feed, pages } = await readerAfterTwoPages();
  feed.cutTo(write(feed, 'a'));
  feed.end();
  expect((await pages.next()).done).toBe(true);
});

test('the loop gets the pages that are written after a cut', async () => {
  const { feed, pages } = await readerAfterTwoPages();
  feed.cutTo(write(feed, 'a'));
  feed.grewTo(write(feed, 'a', 'c'));
  feed.end();
  expect((await pages.next()).value).toEqual({ url: 'c' });
  expect((await pages.next()).done).toBe(true);
});
