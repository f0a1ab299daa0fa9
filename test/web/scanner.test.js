import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { parseUrl } from '@trawl/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeBody } from '../../packages/web/src/body/codings.ts';
import { sourceOf } from '../../packages/web/src/html/charset.ts';
import { Resolver } from '../../packages/web/src/html/resolver.ts';
import { scan } from '../../packages/web/src/html/scan.ts';
import { walk } from '../../packages/web/src/html/walk.ts';
import { readResponse } from '../../packages/web/src/read-page.ts';
import { HTML, pathsOf, read } from './loopback.js';
import { byCheerio } from './oracle.js';

const PAGE = 'http://site.test/dir/page';
const latin1 = (text) => Buffer.from(text, 'latin1');
const joined = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((chosen) => chosen.join(''));

function byScanner(html) {
  const page = scan(sourceOf(Buffer.from(html), 'utf-8'), { url: PAGE, xml: false, assets: false, agent: 'trawl' });
  return { title: page.title, links: page.links.map(({ url }) => url) };
}

test('the scanner finds what cheerio finds in generated markup', () => {
  const raw = ['script', 'style', 'title', 'textarea', 'xmp', 'noscript', 'noembed', 'SCRIPT', 'p', 'div'];
  const pieces = [
    ...raw.flatMap((name) => [`<${name}>`, `</${name}>`, `</${name} `]),
    ...['<a href=', '<A HREF="', "<a x='>' href='", '<area href=', '<iframe src=', '</iframe>', '<base href=/b/>'],
    ...['<a href=1>', '<a href="/2">', '<a/href=3 href=4>', '</a>', '<p a="', '<p a=b', '<br/>', ' href=5 '],
    ...['<!--', '-->', '--!>', '<!', '<?', '</', '<![CDATA[', ']]>', '<', '>', '>', '"', '"', "'", '=', '/', '-'],
    ...[' ', '\n', '\f', 'x', 'é', '\0', '&amp;', '&copy', '&#x41;', '&notit;', '?', '#', '../'],
    ...['<template><a href=t></a></template>', '<svg><title>s</title><style/><a href=s></a><![CDATA[>]]></svg>'],
  ];
  fc.assert(
    // Past a page's first text, the scanner skips most tags by a short cut.
    fc.property(fc.constantFrom('', 'x'.repeat(1000)), joined(pieces, 30), (text, markup) => {
      const html = text + markup;
      expect(byScanner(html)).toEqual(byCheerio(html, PAGE));
    }),
    { seed: 1, numRuns: 4000 },
  );
});

test("a tracker's iframe that is left open in a noscript does not hide the links after it", () => {
  const { links } = byScanner('<noscript><iframe src="/tracker" /></NOSCRIPT><a href=/after>x</a>');
  expect(links).toEqual(['http://site.test/tracker', 'http://site.test/after']);
});

test('the short cut through tags ends each where the tokenizer does', () => {
  const pieces = [...'  ==""\'>/ab\n', ' a="', ' data-a-very-long-name="', '<a href=/in>', '">'];
  fc.assert(
    fc.property(fc.constantFrom('<div', '</p', '<SPAN'), joined(pieces, 10), (tag, rest) => {
      const html = `${tag}${rest}><a href=/after>`;
      expect(byScanner(`${'x'.repeat(1000)}<p>${html}`)).toEqual(byScanner(html));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test('a link with only an href, which takes a short cut, is read as one with a rel is', () => {
  const start = fc.constantFrom('/', '/', '', 'http://', 'https://', 'http://a.test/');
  const href = joined([..."///..aaZ10-_?#:@\\ '^|[é~;=&%", '%2e', 'xn--', '0x', 'com', '&amp;', '/a-long-segment'], 7);
  const text = joined([...'  aa\n\t\v"\\é<', '&amp;', '<b>', '<img alt=i>', 'w'.repeat(99)], 6);
  const around = fc.constantFrom('', '', '<h1>', '<base href=//b.test/>', '<a href=/ data-method=post>x', '<svg>');
  const pageOf = (html) =>
    scan(sourceOf(Buffer.from(html), 'utf-8'), { url: `http://${'long.'.repeat(5)}test/a`, agent: 'trawl' });
  fc.assert(
    fc.property(fc.array(fc.tuple(around, start, href, text), { minLength: 1, maxLength: 4 }), (links) => {
      const html = (rel) => links.map(([before, a, b, words]) => `${before}<a${rel} href="${a}${b}">${words}</a>`);
      // The first link has room to grow only if something has been read before it.
      for (const head of ['', `<!--${'-'.repeat(200)}-->`])
        expect(pageOf(head + html('').join(''))).toEqual(pageOf(head + html(' rel=x').join('')));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a page's hash is the same whether or not it came gzipped, in one member or two", () => {
  const hashOf = (body, codings) =>
    readResponse(
      { url: PAGE, status: 200, responseHeaders: [], body, codings, isPage: true },
      { maxBytes: 1e6, agent: 'trawl' },
    ).page.hash;
  for (const length of [100, 40_000, 65_537]) {
    const body = Buffer.alloc(length, '<title>A page</title><p>Some words');
    const members = Buffer.concat([gzipSync(body.subarray(0, 50)), gzipSync(body.subarray(50))]);
    expect([hashOf(gzipSync(body), ['gzip']), hashOf(members, ['gzip'])]).toEqual(Array(2).fill(hashOf(body, [])));
  }
});

function eventsOf(html, interests) {
  const events = [];
  walk(Buffer.from(html), false, interests, {
    start: ({ name, attributes }, content) => events.push([name, ...attributes, content].join(' ').trim()),
    end: (name) => events.push(`/${name}`),
    text: (raw) => events.push(`"${raw}"`),
  });
  return events;
}

test('a walk reports the tags, attributes and texts that it is asked for, and no others', () => {
  const interests = {
    tags: { h1: [], a: ['name'], style: [] },
    anyTagWith: ['id'],
    textOf: ['h1'],
    contentOf: ['style'],
  };
  const html = `<style>p{}</style>x<H1 name=no>One <i>two</i><a NAME='n' name=m href=h>3</a></h1>y<p class=c><p ID=p>
    <template><p id=t></template><p id=cut`;
  expect(eventsOf(html, interests)).toEqual(['style p{}', 'h1', '"One two"', 'a name n', '"3"', '/h1', 'p id p']);
});

test('a page is read whole across batches, and leaves nothing behind for the next', () => {
  const numbers = Array.from({ length: 5000 }, (_, n) => n);
  const html = `${numbers.map((n) => `<a href="/${n}">page <b>${n}</b></a>`).join('')}<a href=/0><svg><template>`;
  const { links } = scan(sourceOf(Buffer.from(html), 'utf-8'), {
    url: PAGE,
    xml: false,
    assets: false,
    agent: 'trawl',
  });
  expect(links).toEqual(numbers.map((n) => ({ url: `http://site.test/${n}`, text: `page ${n}` })));
  expect(byScanner('<title>t</title><a href="/cut')).toEqual({ title: 't', links: [] });
});

test.each([0, 1, 5000, 2 ** 32 - 1])('a gzip trailer that falsely states %i bytes is refused', (size) => {
  const wire = gzipSync('x'.repeat(3000));
  expect(decodeBody(wire, ['gzip'], 1e6)).toHaveLength(3000);
  wire.writeUInt32LE(size, wire.length - 4);
  expect(() => decodeBody(wire, ['gzip'], 1e6)).toThrow('incorrect length check');
});

const manual = join(dirname(process.execPath), '../lib/node_modules/npm/docs/output');
test.skipIf(!existsSync(manual))("the scanner agrees with cheerio on every page of npm's manual", () => {
  const files = readdirSync(manual, { recursive: true }).filter((file) => file.endsWith('.html'));
  expect(files.length).toBeGreaterThan(20);
  for (const file of files) {
    const html = readFileSync(join(manual, file), 'utf8');
    expect(byScanner(html), file).toEqual(byCheerio(html, PAGE));
  }
});

test('the short cuts in resolving give what the URL parser gives', () => {
  const pieces = [
    ...'//..ab?#:@\\ \t\'"^|[é~;=&%',
    '../',
    './',
    '%2e',
    '%2E',
    'http:',
    'http://site.test',
    'http://site.test/',
  ];
  const bases = fc.constantFrom(
    PAGE,
    'http://site.test/',
    'https://site.test:8/a//b/?q=/x/',
    'http://site.test/a/b/c/',
  );
  fc.assert(
    fc.property(
      joined(pieces, 7),
      bases,
      (href, base) => new Resolver(base, () => 'utf-8').resolve(href) === parseUrl(href, base),
    ),
    { seed: 1, numRuns: 20_000 },
  );
});

test('the short cut for other hosts gives what the URL parser gives', () => {
  const numbers = joined([...'01256', '25', '80', '443', '655'], 3);
  const address = fc.tuple(numbers, numbers).map(([last, port]) => `10.0.0.${last}:${port}`);
  const host = fc.oneof(joined([...'aaZ10-..._:@', 'xn--', '0x', 'com', ':80', '%41'], 6), address);
  const resolver = new Resolver(PAGE, () => 'utf-8');
  fc.assert(
    fc.property(host, fc.constantFrom('', '/', '/a?b', '/../a'), (name, path) => {
      const href = `http://${name}${path}`;
      return resolver.resolve(href) === parseUrl(href, PAGE);
    }),
    { seed: 1, numRuns: 20_000 },
  );
});

test.each([
  ['a base after its links', '<a href=x></a><base href=/b/><base href=/c/>', ['/b/x']],
  ['meta refresh', `<meta http-equiv=Refresh content="0; URL='/n'x"><meta http-equiv=refresh content=30>`, ['/n']],
  ['a script inside a script', '<script><!--<script></script><a href=no></script><a href=/y>', ['/y']],
  ['an unclosed svg', '<div><svg><path></div><script><a href=no></script><frame src=/f>', ['/f']],
  ['bad and foreign URLs', '<a href="http://[x]/"><a href=data:,x><a href=tel:1><a href=/ok>', ['/ok']],
])('links: %s', async (_, html, paths) => {
  expect(pathsOf((await read(html)).page)).toEqual(paths);
});

test('XHTML may close a script or a title in its start tag', async () => {
  const headers = { 'content-type': 'application/xhtml+xml' };
  const { page } = await read('<title/><script src="s"/><![CDATA[ > <a href="no"> ]]><a href="/y"/>z', { headers });
  expect(page.links).toEqual([{ url: 'http://site.test/y', text: '' }]);
});

test('link text is collapsed and capped, and nofollow needs every link to say it', async () => {
  const { page } = await read(
    `<a href=/a rel=nofollow></a><a href=/a> One\n <b>&lt;é</b></a><a href=/b rel="x NoFollow"><img alt=Logo></a><a href=/c>${'x'.repeat(9000)}`,
  );
  expect(page.links.map(({ text, nofollow }) => [text, nofollow])).toEqual([
    ['One <é', undefined],
    ['Logo', true],
    ['x'.repeat(200), undefined],
  ]);
});

test('assets, the canonical URL, and robots directives for this agent only', async () => {
  const html = `<img src="" srcset="/w_1,h_2.jpg 1x,/b.jpg, /c.jpg (a,b) 2x"><script src=/s></script>
    <link rel=stylesheet href=/t><link rel=canonical href=/c><meta name=TRAWL content=noindex>`;
  const headers = { ...HTML, 'x-robots-tag': 'max-image-preview: none, other: nofollow', refresh: '1;url=/r' };
  const { page } = await read(html, { assets: true, headers });
  expect(page.assets.map((url) => new URL(url).pathname)).toEqual(['/w_1,h_2.jpg', '/b.jpg', '/c.jpg', '/s', '/t']);
  expect(page).toMatchObject({ canonical: 'http://site.test/c', noindex: true, nofollow: false });
  expect(pathsOf(page)).toEqual(['/r']);
});

test.each([
  ['a byte order mark over the header', Buffer.from('\uFEFF<title>é</title>', 'utf16le'), '; charset=utf-8', 'é'],
  ['the header over meta', latin1('<meta charset=utf-8><title>\xC4\xE0</title>'), '; charset="CP1251"', 'Да'],
  ['a late meta', latin1(`<!--${' '.repeat(2000)}--><meta charset=sjis><title>\x93\xFA</title>`), '', '日'],
  ['ISO-2022-JP', latin1('<title>\x1b$BF|\x1b(B</title>'), '; charset=iso-2022-jp', '日'],
  ['valid UTF-8 with no label', Buffer.from('<title>é</title>'), '; charset=nonsense', 'é'],
  ['windows-1252 otherwise', latin1('<title>\x80</title>'), '', '€'],
])('charset: %s', async (_, body, parameter, title) => {
  expect((await read(body, { headers: { 'content-type': `text/html${parameter}` } })).page.title).toBe(title);
});

test("a query is in the page's charset, and a path in UTF-8", async () => {
  const { page } = await read('<meta charset=latin1><a href="/&eacute;?q=&eacute;&#x65e5;#&eacute;">');
  expect(pathsOf(page)).toEqual(['/%C3%A9?q=%E9%26%2326085%3B']);
});

test.each([
  '<',
  '<a ',
  '<p a="',
  '<p a=b ',
  '<!--',
  '<script><!--<script ',
  '<svg>',
  '</',
  '<a href=x>&',
  '<p a="b"',
  '<script><!--',
  '<style></',
  '<!-->--',
  '<svg><![CDATA[]',
  '<a rel rel ',
])('two megabytes of %j are scanned to the end', (piece) => {
  expect(byScanner(`<a href=/first></a>${piece.repeat(2e6 / piece.length)}`).links[0]).toBe('http://site.test/first');
});

test('long URLs are cut, and a long base cannot multiply without bound', async () => {
  const links = Array.from({ length: 5000 }, (_, i) => `<a href=${i}>`).join('');
  const { page } = await read(`<base href="/${'b'.repeat(9000)}/"><a href="/${'x'.repeat(50_000)}">${links}`);
  expect(page.links[0].url).toHaveLength(16_384);
  expect(page.linksCut).toBe(true);
  expect(page.links.length).toBeLessThan(1200);
});

test('release frees an inflated body, and never the bytes that came off the wire', () => {
  const html = Buffer.from(`<a href=/x>y</a>${' '.repeat(100_000)}`);
  const readAs = (body, codings) =>
    readResponse(
      { url: PAGE, status: 200, statusText: 'OK', responseHeaders: [], body, codings, isPage: true },
      { maxBytes: 1e6, agent: 'trawl', assets: false },
    );
  const inflated = readAs(gzipSync(html), ['gzip']);
  inflated.release();
  expect(inflated.body).toHaveLength(0);
  expect(inflated.page.links).toEqual([{ url: 'http://site.test/x', text: 'y' }]);
  readAs(html, []).release();
  expect(html).toHaveLength(100_016);
});
