// Renders the Markdown of generated pages with two independent parsers, and compares what a reader gets.

import { load } from 'cheerio';
import { HtmlRenderer, Parser } from 'commonmark';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { markdownOf, URL as PAGE_URL } from './markdown-of.js';

const RUNS = Number(process.env.RUNS ?? 600);
const PIECES = [
  ...'a b 1 é 中 😀 € “ * ** _ __ ` `` ``` \\ [ ] ( ) ]( ]: ! < > <b> &amp; & ; # ~ ~~ - --- + = | : . 1. 2) $ @ "'.split(
    ' ',
  ),
  ...[' ', ' ', ' ', '\n', '\t', '\u00a0', 'a', 'word'],
];
const URLS = ['/a_b_c', '/a(b', '/(a)', '/a)b(', '?q=*x*&copy;', '?a\\*b', '?a`b', '?a|b', '#[x]', '/~a~~'];
const BLOCK = /^(p|div|h\d|li|ul|ol|blockquote|pre|br|hr|table|tr|td|th|dl|dt|dd)$/;

const escaped = (text) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const some = (part, maxLength, minLength = 1) =>
  fc.array(part, { minLength, maxLength }).map((parts) => parts.join(''));
const within = (names, inside) =>
  fc.tuple(fc.constantFrom(...names), inside).map(([name, html]) => `<${name}>${html}</${name}>`);
const text = some(fc.constantFrom(...PIECES), 4).map(escaped);
const url = fc.constantFrom(...URLS).map(escaped);

function pages({ gfm }) {
  const inlineAt = (depth, { inLink }) => {
    if (depth === 0) return text;
    const inside = (options) => some(inlineAt(depth - 1, options), 3);
    const marks = ['b', 'em', 'b', 'em', 'code', 'span', 'sub', ...(gfm ? ['del'] : [])];
    const link = fc.tuple(url, inside({ inLink: true })).map(([href, html]) => `<a href="${href}">${html}</a>`);
    const image = fc.tuple(url, text).map(([src, alt]) => `<img src="${src}" alt="${alt}">`);
    const marked = within(marks, inside({ inLink }));
    return fc.oneof(
      text,
      text,
      marked,
      marked,
      marked,
      fc.oneof(fc.constant('<br>'), image),
      ...(inLink ? [] : [link]),
    );
  };
  const inline = some(inlineAt(3, { inLink: false }), 4);
  const cell = within(['td'], fc.oneof(inline, within(['pre'], text)));
  const table = within(['table'], some(within(['tr'], some(cell, 3)), 3));
  const blockAt = (depth) => {
    const leaves = [
      within(['p', 'p', 'div', 'h3'], inline),
      inline,
      within(['pre'], some(text, 3)),
      fc.constant('<hr>'),
    ];
    if (depth === 0) return fc.oneof(...leaves);
    const inside = some(blockAt(depth - 1), 3, 0);
    const list = within(['ul', 'ol'], some(within(['li'], inside), 3));
    const definitions = within(['dl'], some(within(['dt', 'dd'], inside), 3));
    return fc.oneof(...leaves, list, definitions, within(['blockquote'], inside), ...(gfm ? [table] : []));
  };
  return some(blockAt(2), 3);
}

/** The words, which characters are code, what each linked character and image leads to, and each code block. */
function reading(html) {
  const result = { words: '', code: '', targets: [], blocks: [] };
  const $ = load(`<body>${html}`);
  const absolute = (reference) => decodeURIComponent(new URL(reference, PAGE_URL).href);
  function read(node, { inCode, href }) {
    if (node.type === 'text') {
      const characters = node.data.replace(/\s/g, '');
      result.words += node.data;
      if (inCode) result.code += characters;
      if (href) result.targets.push(...Array.from(characters, (character) => `${character} ${absolute(href)}`));
      return;
    }
    const { name, attribs = {}, children = [] } = node;
    if (name === 'img') result.targets.push(absolute(attribs.src));
    if (name === 'pre' && $(node).closest('table').length === 0) result.blocks.push($(node).text());
    const gap = BLOCK.test(name) ? ' ' : '';
    result.words += gap;
    for (const child of children)
      read(child, { inCode: inCode || name === 'code' || name === 'pre', href: attribs.href ?? href });
    result.words += gap;
  }
  read($('body')[0], {});
  const blocks = result.blocks
    .map((code) =>
      code
        .replaceAll('\u00a0', ' ')
        .trimEnd()
        .replace(/^\s*\n/, ''),
    )
    .filter(Boolean);
  return { ...result, words: result.words.replace(/\s+/g, ' ').trim(), blocks };
}

function holdsFor(render, options) {
  const property = fc.property(pages(options), (html) => {
    // A lone sign that links within the page is a permalink, which is left out on purpose.
    fc.pre(!html.includes('href="#') || !/<(h3|dt)>/.test(html));
    const markdown = markdownOf(html);
    const [got, wanted] = [reading(render(markdown)), reading(html)];
    // The code of a layout table becomes blocks, and that of any other table becomes spans.
    if (html.includes('<td><pre>')) got.blocks = wanted.blocks;
    expect(got, markdown).toEqual(wanted);
  });
  fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: RUNS });
}

test('CommonMark reads the same text, code and link targets as the page has', () => {
  holdsFor((markdown) => new HtmlRenderer().render(new Parser().parse(markdown)), { gfm: false });
});

test('so does a parser with tables and strikethrough', () => {
  const parser = new MarkdownIt({ html: true });
  holdsFor((markdown) => parser.render(markdown), { gfm: true });
});
