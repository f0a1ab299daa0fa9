import { expect, test } from 'vitest';
import { at } from './crawl-folder.js';
import { HOSTILE, openReport } from './open-report.js';

test("the report says why it is partial, loads nothing and keeps a page's text as text", async () => {
  const { page, faults } = await openReport();
  expect(await page.textContent('.verdict')).toMatch(/Partial crawl.*--max-pages.*7 URLs remain/);
  expect(await page.textContent('.verdict code')).toBe('trawl resume shop --max-pages none');
  expect(await page.textContent('#noindex td:last-child')).toBe(HOSTILE);
  expect(await page.textContent('#broken-links li')).toContain(HOSTILE);
  expect(await page.locator('img').count()).toBe(0);
  expect(faults).toEqual([]);
});

test('search, sort and the click path work by keyboard', async () => {
  const { page, faults } = await openReport();
  await page.locator('#slowest [data-more]').press('Enter');
  expect(await page.locator('#slowest tbody tr:visible').count()).toBe(22);
  for (const first of ['1,900 ms', '0 ms']) {
    await page.locator('#slowest th button', { hasText: 'Time' }).press('Enter');
    expect(await page.locator('#slowest td.number').first().textContent()).toBe(first);
  }
  await page.keyboard.press('/');
  await page.keyboard.type('terms');
  expect(await page.textContent('#matches')).toBe('1 match');
  expect(await page.locator('.finding:visible').count()).toBe(1);
  await page.locator('#broken-links td a').first().press('Tab');
  await page.keyboard.press('Enter');
  expect(await page.locator('dialog[open] a').allTextContents()).toEqual(['/', '/a', '/gone'].map(at));
  expect(await page.textContent('dialog li:last-child')).toContain(`By the link “Terms ${HOSTILE}”`);
  await page.keyboard.press('Escape');
  expect(await page.locator('dialog[open]').count()).toBe(0);
  expect(faults).toEqual([]);
});

test('the report fits a phone and follows its dark setting', async () => {
  const { page } = await openReport({ screen: { viewport: { width: 360, height: 700 }, colorScheme: 'dark' } });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  const [answer, pages] = await Promise.all(
    ['.is-tag span', 'td.number'].map((cell) => page.locator(`#broken-links ${cell}`).boundingBox()),
  );
  expect(answer.x + answer.width).toBeLessThan(pages.x);
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(14, 17, 24)');
});
