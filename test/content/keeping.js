import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createKeep } from '../../packages/content/src/index.ts';

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'trawl-content-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

export async function keeping({ folder = join(scratchFolder(), 'shop'), ...options }) {
  const off = { extract: [], markdown: false, warc: false };
  const keep = await createKeep({ ...off, folder, crawl: 'shop', workerId: 'w:1', userAgent: 'trawl', ...options });
  return { keep, folder };
}

export function fetched(html, { url = 'https://shop.test/a/b', links = [], ...capture } = {}) {
  return {
    ...{ url, finalUrl: url, depth: 1, status: 200, fetchedAt: '2026-01-31T09:00:00.000Z' },
    capture: { requestHeaders: [], responseHeaders: [], statusText: 'OK', body: Buffer.from(html), html, ...capture },
    page: { title: 'T', links, assets: [], base: url },
  };
}
