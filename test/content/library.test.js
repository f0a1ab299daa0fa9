import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { crawl } from '../../apps/library/src/index.ts';
import { scratch } from '../support/processes.js';
import { bothStores } from '../support/redis.js';
import { serveSite } from '../support/site.js';

const SHOP = `<html lang=fr><meta charset=windows-1252><meta name=description content="Sel et thé"><title>Shop</title>
  <nav>Kept menu <span class=ad>Stripped</span></nav>
  <main><div class=product data-sku=a1><h2>Thé</h2><b>2.50</b></div><div class=product data-sku=a2><h2>Sel</h2></div></main>`;

describe.each(bothStores())('on the %s store', (_, store) => {
  test('the library takes content, strip, items and metadata, on a page that is not in UTF-8', async () => {
    const site = await serveSite({
      '/': { headers: { 'content-type': 'text/html' }, body: Buffer.from(SHOP, 'latin1') },
    });
    const [dir, name] = [scratch(), `content-${process.hrtime.bigint()}`];
    const run = crawl(site.url, {
      dir,
      name,
      redis: store()[1],
      rate: 'unlimited',
      markdown: true,
      content: 'nav, .product:first-child',
      strip: ['.ad'],
      items: '.product',
      extract: { name: 'h2', price: 'b', sku: '@data-sku' },
      metadata: true,
    });
    const pages = [];
    for await (const page of run) pages.push(page);

    expect(pages).toHaveLength(1);
    const [{ data, meta, markdown }] = pages;
    expect(data.items).toEqual([
      { name: 'Thé', price: '2.50', sku: 'a1' },
      { name: 'Sel', price: null, sku: 'a2' },
    ]);
    expect(meta).toEqual({ description: 'Sel et thé', language: 'fr' });
    expect(readFileSync(join(dir, name, markdown), 'utf8').split('---\n\n')[1]).toBe(
      'Kept menu\n\n## Thé\n\n**2.50**\n',
    );
  });
});
