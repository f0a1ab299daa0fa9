import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crawl, search } from '../../apps/library/src/index.ts';
import { chunksOf } from '../../packages/analysis/src/chunks/chunks.ts';
import { exported } from '../rounds/exported.js';
import { nightly, page } from '../rounds/stub-shop.js';
import { scratch } from '../support/processes.js';
import { many } from '../support/site.js';

const url = 'https://a.test/';
const textsOf = (markdown, size) => chunksOf({ url }, markdown, size).map(({ text }) => text);
const sentence = (n) => `Sentence ${n} says what only it can say about thing ${n * 7919}.`;
const paragraph = (n) => many(1 + (n % 5), (k) => sentence(n * 10 + k)).join(' ');

test('chunks follow the headings, and a heading stays with its text', () => {
  const markdown =
    'Intro\n\n# The `a_b` **guide**\n\n## [One](https://a.test/x) \\*\n\nText\n\n```sh\n# no heading\n```\n\n## Two\n\nMore';
  expect(chunksOf({ url }, markdown).map(({ headings, text }) => [headings, text.split('\n')[0]])).toEqual([
    [[], 'Intro'],
    [['The a_b guide', 'One *'], '# The `a_b` **guide**'],
    [['The a_b guide', 'Two'], '## Two'],
  ]);
});

test.each([
  ['a table', '| a | b |\n| --- | --- |\n', many(60, (n) => `| row ${n} | x |`), ''],
  ['a code block', '```js\n', many(60, (n) => `call(${n});`), '\n```'],
  ['a code block in a quote', '> ```js\n', many(60, (n) => `> call(${n});`), '\n> ```'],
])('each part of %s is one by itself', (_, head, rows, foot) => {
  const texts = textsOf(head + rows.join('\n') + foot, 200);
  expect(texts.length).toBeGreaterThan(3);
  expect(texts.filter((text) => !text.startsWith(head) || !text.endsWith(foot))).toEqual([]);
  expect(texts.flatMap((text) => text.split('\n').filter((line) => rows.includes(line)))).toEqual(rows);
});

test('text without spaces is cut at its sentences', () => {
  const text = many(40, (n) => `これは${n}番目の「文です。」`).join('');
  expect(textsOf(text, 100).join('')).toBe(text);
  expect(textsOf(text, 100).filter((one) => !one.endsWith('。」'))).toEqual([]);
});

test('no chunk is too long, no word is lost and no id repeats, whatever the Markdown', () => {
  const marks = [
    '# ',
    '### ',
    '```',
    '~~~',
    '| a | b |',
    '| --- | --- |',
    '> ',
    '- ',
    '\n',
    '\n\n',
    '. ',
    '😀'.repeat(70),
    'same '.repeat(30),
    'x'.repeat(250),
  ];
  const part = fc.oneof(
    fc.constantFrom(...marks),
    fc.nat().map((n) => ` w${n} `),
  );
  const holds = fc.property(
    fc.array(part, { maxLength: 120, size: 'max' }),
    fc.integer({ min: 100, max: 300 }),
    (parts, size) => {
      const markdown = parts.join('');
      const chunks = chunksOf({ url }, markdown, size);
      expect(chunks.filter(({ text }) => text.length > size || !text.isWellFormed() || text.trim() === '')).toEqual([]);
      expect(new Set(chunks.map(({ id }) => id)).size).toBe(chunks.length);
      const words = (text) => [...new Set(text.match(/w\d+/g))];
      expect(words(chunks.map(({ text }) => text).join(' '))).toEqual(words(markdown));
    },
  );
  fc.assert(holds, { seed: 1, numRuns: 300 });
});

test('a longer sentence in a long section changes one or two chunks', () => {
  const markdown = `# Long\n\n${many(200, paragraph).join('\n\n')}`;
  const before = new Set(chunksOf({ url }, markdown).map(({ id }) => id));
  const added = many(200, (n) =>
    markdown.replace(sentence(n * 10), `${sentence(n * 10).slice(0, -1)}, and then says a good deal more.`),
  ).map((edited) => chunksOf({ url }, edited).filter(({ id }) => !before.has(id)).length);
  expect(before.size).toBeGreaterThan(20);
  expect([Math.min(...added), Math.max(...added)]).toEqual([1, 2]);
});

test('a source opens at its section, and --since gives only the chunks that changed', async () => {
  const sections = (last) => [
    `<h1>Guide</h1><p>${paragraph(4)}</p>`,
    `<h2 id="own">Own</h2><p>${paragraph(9)}</p><h3>Below</h3><p>${paragraph(14)}</p>`,
    `<div id="WRAPPED"><div><div><h2>Wrapped <a id="id-1.2"></a></h2></div></div><p>${paragraph(19)}</p></div>`,
    `<a name="before it"></a><h2>Before</h2><p>${paragraph(24)}</p>`,
    `<h2><span id="Inside">Inside</span></h2><p>${paragraph(29)}</p>`,
    `<h2>None</h2><p>${last}</p>`,
  ];
  const place = { dir: scratch() };
  const night = (last) => {
    const fetch = () =>
      new Response(`<title>T</title><main>${sections(last).join('')}</main>`, {
        headers: { 'content-type': 'text/html' },
      });
    return crawl(url, { ...place, name: 'n', markdown: true, refresh: true, ignoreRobots: true, fetch }).report;
  };
  await night('The old last words.');
  const first = await exported('n', 'chunks', place);
  expect(first.map(({ source }) => source.slice(url.length))).toEqual([
    '',
    '#own',
    '#own',
    '#WRAPPED',
    '#before%20it',
    '#Inside',
    '',
  ]);
  expect(first[2]).toMatchObject({ url, title: 'T', headings: ['Guide', 'Own', 'Below'] });
  await night('The new last words.');
  expect(await exported('n', 'chunks', { ...place, since: 1 })).toEqual([
    { op: 'delete', id: first.at(-1).id, url },
    { op: 'upsert', ...(await exported('n', 'chunks', place)).at(-1) },
  ]);
  expect((await exported('n', 'chunks', { ...place, chunkSize: 100 })).filter(({ text }) => text.length > 100)).toEqual(
    [],
  );
  await expect(exported('n', 'chunks', { ...place, chunkSize: 5 })).rejects.toThrow('--chunk-size');
});

test("chunks have their page's noindex and canonical, and search gives one copy of a passage", async () => {
  const copy = `<link rel="canonical" href="/tea">${page('Tea')}`;
  const pages = { '/': page('Home', '/tea', '/tea-print'), '/tea': page('Tea'), '/tea-print': copy };
  const { night, place } = nightly({ 'a.test': pages });
  await night();
  const { items } = await search('n', 'tea', place);
  expect(items.filter(({ title }) => title === 'Tea')).toMatchObject([{ url: `${url}tea` }]);
  pages['/tea-print'] = `<meta name="robots" content="noindex">${copy}`;
  await night();
  expect(await exported('n', 'chunks', { ...place, since: 1 })).toMatchObject([
    { op: 'upsert', url: `${url}tea-print`, canonical: `${url}tea`, noindex: true },
  ]);
});
