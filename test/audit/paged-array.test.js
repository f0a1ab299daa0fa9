// The structures that keep an audit's memory flat, against plain ones, with caches so small that nearly all is on disk.

import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { LineTable } from '../../packages/analysis/src/line-table/line-table.ts';
import { KeyTable, TextSet } from '../../packages/dataset/src/scratch/key-table.ts';
import { keyOf } from '../../packages/dataset/src/scratch/keys.ts';
import { PageCache, PagedArray } from '../../packages/dataset/src/scratch/paged-array.ts';
import { scratch } from '../support/processes.js';
import { at, crawlFolder, visit } from './crawl-folder.js';

function cacheOf(pages) {
  const cache = new PageCache(scratch(), pages * 4096);
  onTestFinished(() => cache.close());
  return cache;
}

test('arrays that share a cache of two pages hold what plain arrays do, and leave no file', () => {
  const cache = cacheOf(2);
  const write = fc.tuple(fc.nat(2), fc.nat(2999), fc.double({ noNaN: true }));
  const property = fc.property(fc.array(write, { minLength: 50, maxLength: 200 }), (writes) => {
    const paged = [0, 1, 2].map(() => new PagedArray(cache, 3000));
    const plain = [0, 1, 2].map(() => new Float64Array(3000));
    for (const [array, index, value] of writes) {
      paged[array].set(index, value);
      plain[array][index] = value;
    }
    for (const [number, array] of paged.entries()) {
      expect(Buffer.from(Float64Array.from(array).buffer).equals(Buffer.from(plain[number].buffer))).toBe(true);
      expect([array.get(-1), array.get(3000)]).toEqual([Number.NaN, Number.NaN]);
    }
    paged[0].release();
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
  expect(readdirSync(cache.folder)).toEqual([]);
});

test('a table of more keys than one group finds the last position of each, and tells of the repeats', () => {
  const [count, distinct] = [140_000, 139_000];
  const keys = new PagedArray(cacheOf(512));
  for (let position = 0; position < count; position++)
    keys.push(position === 5000 ? 0 : keyOf(`${position % distinct}`));
  const repeats = [];
  const table = KeyTable.of(keys, (position, earlier) => repeats.push(position - earlier));
  expect(repeats).toEqual(Array(count - distinct).fill(distinct));
  const found = [0, 999, 1000, 5000, distinct - 1, distinct].map((number) => table.get(keyOf(`${number}`)));
  expect(found).toEqual([distinct, distinct + 999, 1000, -1, distinct - 1, -1]);
  expect(table.get(0)).toBe(-1);
});

test('a set of texts grows past its cache', () => {
  const texts = new TextSet(cacheOf(4));
  const numbers = Array.from({ length: 3000 }, (_, number) => number);
  expect(numbers.filter((number) => texts.add(`${number - (number % 2)}`))).toHaveLength(1500);
  expect(numbers.filter((number) => texts.has(`${number}`))).toEqual(numbers.filter((number) => number % 2 === 0));
});

test("the audit's table finds lines on any page of its columns", async () => {
  const pages = Array.from({ length: 1200 }, (_, n) => visit(`/p/${n}`, { ms: (n * 7919) % 1000 }));
  await LineTable.read(crawlFolder(pages), (table) => {
    for (const n of [0, 511, 512, 1199]) expect(table.find(at(`/p/${n}`))).toEqual(pages[n]);
    expect([...table.column('ms')]).toEqual(pages.map(({ ms }) => ms));
  });
});
