import fc from 'fast-check';
import { parse } from 'parse5';
import { adapter as domhandlerAdapter } from 'parse5-htmlparser2-tree-adapter';
import { expect, test } from 'vitest';
import { parseTree, parseWith } from '../../packages/documents/src/tree/parse.ts';

const TAGS = `p b a i div span li ul dd h1 h2 img br button form nobr x-y pre textarea title script style xmp noscript
  plaintext table caption tr td colgroup col template select option frameset svg path desc math mi head body html`;
const PIECES = [
  ...TAGS.split(/\s+/).flatMap((name) => [`<${name}>`, `</${name}>`]),
  ...[
    '<a href="',
    "<i id='",
    '">',
    "'>",
    '"',
    "'",
    '<!--',
    '-->',
    '--!>',
    '-',
    '<',
    '>',
    '</',
    '<?',
    '<!',
    '</SCRIPT ',
  ],
  ...['<![CDATA[', ']]>', '<!DOCTYPE html>', '<!doctype a pub>', '<input type=hidden>', '<use xlink:href=a href=b />'],
  ...['x', 'two words ', ' ', '\n', '\r', '\r\n', '&amp;', '&not', '&#32;', '&#10;', '&', 'é', '😀', 'a\0b'],
].map((piece) => Buffer.from(piece));
const BROKEN_UTF8 = [[0xc3], [0xe2, 0x82], [0xa9]].map((bytes) => Buffer.from(bytes));

const ATTRIBUTE_PIECES = [
  ...[' a', ' B', '\r\nc', ' a=', '="x"', "='y'", '=z', '=', '"', "'", '/', ' ', '\f', '\u00a0', '\0', '\r', ' É'],
  ...['="&amp;&copy=&not x&#128;&notit;"', '=&lt', '="a\r\nb"', '="<>"', ' class=é', ' __proto__=a', ' viewbox=1'],
];
const attributes = fc.array(fc.constantFrom(...ATTRIBUTE_PIECES), { maxLength: 5 });
const tag = fc
  .tuple(fc.constantFrom('<p', '<A', '<b', '</p', '<svg', '<x-y', '<pre', '<body', '<script', '</script'), attributes)
  .map(([start, rest]) => Buffer.from(`${start}${rest.join('')}>`));
const piece = fc.oneof({ arbitrary: fc.constantFrom(...PIECES, ...BROKEN_UTF8), weight: 5 }, tag);
const page = fc.array(piece, { maxLength: 40, size: 'max' }).map((pieces) => Buffer.concat(pieces));

/** All that a selector can see of a node, with its links to the nodes round it. */
function describe(node) {
  if (node.type === 'directive') return 'doctype';
  if (node.children === undefined) return `${node.type} ${JSON.stringify(node.data)}`;
  const children = node.children.map((child, index) => {
    const { prev, next, parent } = child;
    const [before = null, after = null] = [node.children[index - 1], node.children[index + 1]];
    return `${parent === node && prev === before && next === after ? '' : 'unlinked '}${describe(child)}`;
  });
  const label = node.type === 'root' ? '' : `${node.name} ${node.namespace} ${JSON.stringify(node.attribs)}`;
  return `(${node.type} ${label} ${children.join(' ')})`;
}

function expectTreeOfParse5(bytes) {
  const expected = describe(parse(bytes.toString(), { treeAdapter: domhandlerAdapter, scriptingEnabled: false }));
  expect(describe(parseTree(bytes)), JSON.stringify(bytes.toString().slice(0, 2000))).toBe(expected);
  expect(describe(parseWith(domhandlerAdapter, bytes))).toBe(expected);
}

test("the tree, and a handler's, is the one that parse5 builds with its own tokenizer", () => {
  fc.assert(fc.property(page, expectTreeOfParse5), { seed: 1, numRuns: 2000 });
});

test("the builder's short cuts give that tree too, on pages that are nearly well formed", () => {
  const names = `div p a b i span li ul h1 h2 x-y x-z br nav noscript button pre table><td template svg
    svg><foreignObject math><mi object`.split(/\s+/);
  const { nodes } = fc.letrec((tie) => ({
    nodes: fc.array(tie('node'), { maxLength: 3 }).map((parts) => parts.join('')),
    node: fc.oneof({ maxDepth: 5 }, fc.constantFrom('x', ' ', '\n', ...names.map((name) => `</${name}>`)), {
      arbitrary: tie('element'),
      weight: 4,
    }),
    element: fc
      .tuple(fc.constantFrom(...names), tie('nodes'), fc.nat(3))
      .map(([name, inner, closes]) => `<${name}>${inner}${closes > 0 ? `</${name}>` : ''}`),
  }));
  const property = fc.property(nodes, (markup) => expectTreeOfParse5(Buffer.from(`<body>${markup}x`)));
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('scripts, other raw texts and comments end where parse5 ends them', () => {
  const marks = '<!-- --> --!> <! - ! > < / <script> <script </script> </SCRIPT </title </style> x'.split(' ');
  const rest = fc.array(fc.constantFrom(...marks, ' '), { maxLength: 14, size: 'max' });
  const property = fc.property(fc.constantFrom('<script>', '<!--', '<title>', '<style>'), rest, (start, pieces) =>
    expectTreeOfParse5(Buffer.from(start + pieces.join(''))),
  );
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

test("a tag may be longer than the lexer's batch, and a page may have more names and classes than it has slots", () => {
  const names = Array.from({ length: 3000 }, (_, index) => `n${index}`);
  const elements = names.map((name) => `<${name} class="${name} of many">${name}</${name}>`).join('');
  expectTreeOfParse5(Buffer.from(`<p ${names.join('=a ')} N7=b>${elements}${elements}`));
});

test.each(['<head>', '<body>'])('an iframe that is left open in a noscript of %s ends with it', (start) => {
  const treeOf = (frame) => describe(parseTree(Buffer.from(`${start}<noscript>${frame}</NoScript><p>The page`)));
  expect(treeOf('<iframe src="/tracker" />')).toBe(treeOf('<iframe src="/tracker"></iframe>'));
  expect(treeOf('<iframe src="/tracker"> x ')).toBe(treeOf('<iframe src="/tracker"> x </iframe>'));
});

test('a byte order mark is not text', () => {
  expect(describe(parseTree(Buffer.from('\uFEFF<p>é')))).toBe(describe(parseTree(Buffer.from('<p>é'))));
});
