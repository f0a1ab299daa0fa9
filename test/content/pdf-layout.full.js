import { deflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { crawled } from '../crawl/in-process.js';
import { exported } from '../rounds/exported.js';
import { scratch } from '../support/processes.js';
import { serveSite, typed } from '../support/site.js';
import { pdf } from './sample-files.js';

const fonts = Object.entries({ Bold: 'Helvetica-Bold', Symbols: 'CMSY10-Italic' })
  .map(([name, font]) => `/${name} << /Type /Font /Subtype /Type1 /BaseFont /${font} /Encoding /WinAnsiEncoding >>`)
  .join(' ');
const at = (y, text, { x = 72, size = 11, font = 'F1' } = {}) => `BT /${font} ${size} Tf ${x} ${y} Td (${text}) Tj ET`;
const heading = (y, text, size = 18) => at(y, text, { size, font: 'Bold' });
const rule = (y) => `0.5 w 72 ${y} m 540 ${y} l S`;
const numbered = (y, text, number) => [at(y, text), at(y, number, { x: 520 })];
const NAMES = 'alder birch cedar elder fir hazel larch maple oak pine rowan willow'.split(' ');
const sentence = (n) => `the ${NAMES[n]} grows slowly in the north, and its wood is used for many things in a house.`;
const body = (n, y = 680) => at(y, sentence(n));
const count = (text, part) => text.split(part).length - 1;

async function converted(pages) {
  const streams = pages.map((parts) => deflateSync(parts.flat().join('\n')));
  const site = await serveSite({ '/': typed('application/pdf', pdf(streams, { fonts })) });
  const dir = scratch();
  const result = await crawled(site.url, { dir, markdown: true });
  const file = result.read(result.page(site.url).markdown);
  const chunks = await exported(result.report.name, 'chunks', { dir });
  return { markdown: file.slice(file.indexOf('---\n\n') + 5).trim(), chunks };
}

test.each([
  ['headers', 735],
  ['footers', 60],
])('running %s that change with the chapter are dropped, and chapters keep their pages', async (_, y) => {
  const chapters = ['Wald', 'Holz', 'Haus', 'Dorf'];
  const titleOf = (n) => `${n / 3 + 1} ${chapters[n / 3]}`;
  const headerOf = (n) => `Kapitel ${Math.floor(n / 3) + 1}: ${chapters[Math.floor(n / 3)]}`;
  const { markdown, chunks } = await converted(
    NAMES.map((_, n) => [n % 3 === 0 ? heading(710, titleOf(n)) : numbered(y, headerOf(n), n + 1), body(n)]),
  );
  expect(markdown).toBe(NAMES.map((_, n) => (n % 3 === 0 ? `# ${titleOf(n)}\n\n` : '') + sentence(n)).join('\n\n'));
  expect(chunks.map(({ source }) => source.split('#')[1])).toEqual(['page=1', 'page=4', 'page=7', 'page=10']);
});

test('a running header that repeats no heading is kept once, apart from the text', async () => {
  const owners = ['Account of Ann', 'Account of Bob', 'Account of Eve', 'Account of Joe'];
  const { markdown } = await converted(NAMES.map((_, n) => [numbered(735, owners[Math.floor(n / 3)], n + 1), body(n)]));
  expect(markdown).toBe(
    NAMES.map((_, n) => (n % 3 === 0 ? `${owners[n / 3]} ${n + 1}\n\n` : '') + sentence(n)).join('\n\n'),
  );
});

test.each([
  ['slide titles', 'Results', (n) => [heading(735, 'Results'), at(735, n + 1, { x: 520 })]],
  ['steps', 'Exercise', (n) => [at(735, `Exercise ${n + 1}`)]],
  ['invoice numbers', 'Invoice', (n) => numbered(735, 'Invoice', 1001 + n)],
  ['numbers that do not follow the pages', 'Total', (n) => numbered(735, 'Total', [1, 1, 2, 1][n])],
  ['header rows', 'Item', (n) => [numbered(735, 'Item', n + 1), numbered(722, 'Tea', 7), numbered(709, 'Jam', 9)]],
])('%s at the top of several pages are kept', async (_, word, topOf) => {
  const { markdown } = await converted(NAMES.map((_, n) => [n < 4 ? topOf(n) : [], body(n, 600)]));
  expect(count(markdown, word)).toBe(4);
});

test('the label of a box is bold text, and other headings that recur stay headings', async () => {
  const { markdown, chunks } = await converted(
    NAMES.slice(0, 4).map((name, n) => [
      [heading(620, `About ${name}`), body(n, 590)],
      [heading(550, 'Parameters', 14), body(n + 4, 525)],
      [rule(490), heading(470, 'Hinweis', 14), body(n + 8, 445), rule(430)],
      body(n, 390),
    ]),
  );
  expect(count(markdown, '\n**Hinweis**\n')).toBe(4);
  expect(chunks.map(({ headings }) => headings)).toEqual(
    NAMES.slice(0, 4).flatMap((name) => [[`About ${name}`], [`About ${name}`, 'Parameters']]),
  );
});

test('a prompt is no quote, and a bullet from TeX makes no italics', async () => {
  const bullet = (y, text) => `BT /Symbols 11 Tf 72 ${y} Td (\\225) Tj /F1 11 Tf ( ${text}) Tj ET`;
  const { markdown } = await converted([[body(0), at(640, '> nchar of x'), bullet(600, 'One'), bullet(585, 'Two')]]);
  expect(markdown).toBe(`${sentence(0)}\n\n\\> nchar of x\n\n- One\n- Two`);
});
