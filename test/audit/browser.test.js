import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { writeAudit } from '../../packages/reporter/src/audit/index.ts';
import { at, crawlFolder, error, REPORT, seed, visit } from './crawl-folder.js';

const HOSTILE = '</script><img src=x onerror="document.title=1">';
let browser;

beforeAll(async () => {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const candidates = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const executablePath = process.env.CHROME_PATH ?? candidates.find(existsSync);
  if (!executablePath) throw new Error('Install Chromium, or name it in CHROME_PATH.');
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
});
afterAll(() => browser?.close());

async function openReport(options) {
  const folder = crawlFolder([
    seed(['/a']),
    visit('/a', { title: HOSTILE, noindex: true, links: [{ url: at('/gone'), text: `Terms ${HOSTILE}` }] }),
    error('/gone', 404, { from: at('/a'), depth: 2 }),
    ...Array.from({ length: 20 }, (_, n) => visit(`/${'long'.repeat(30)}/${n}`, { ms: 100 * n })),
  ]);
  await writeAudit(folder, { ...REPORT, state: 'limited', stoppedBy: 'max-pages', remaining: 7 });
  const page = await browser.newPage(options);
  onTestFinished(() => page.close());
  const url = pathToFileURL(join(folder, 'report.html')).href;
  const faults = [];
  page.on('request', (request) => request.url() !== url && faults.push(request.url()));
  page.on('console', (message) => faults.push(message.text()));
  page.on('pageerror', (fault) => faults.push(fault.message));
  await page.goto(url);
  return { page, faults };
}

test("the report says why it is partial, loads nothing and keeps a page's text as text", async () => {
  const { page, faults } = await openReport();
  expect(await page.textContent('.verdict')).toMatch(/Partial crawl.*--max-pages.*7 URLs remain/);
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
  await page.keyboard.press('Escape');
  expect(await page.locator('dialog[open]').count()).toBe(0);
  expect(faults).toEqual([]);
});

test('the report fits a phone and follows its dark setting', async () => {
  const { page } = await openReport({ viewport: { width: 360, height: 700 }, colorScheme: 'dark' });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  const [answer, pages] = await Promise.all(
    ['.is-tag span', 'td.number'].map((cell) => page.locator(`#broken-links ${cell}`).boundingBox()),
  );
  expect(answer.x + answer.width).toBeLessThan(pages.x);
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(14, 17, 24)');
});
