import fc from 'fast-check';
import { parse, serialize } from 'parse5';
import { adapter as treeAdapter } from 'parse5-htmlparser2-tree-adapter';
import { expect, test } from 'vitest';
import { parseDocument } from '../../packages/content/src/tokenizer.ts';

const TAGS =
  'p b a pre textarea title script style table tr td colgroup col template select frameset svg head body html';
const PIECES = [
  ...TAGS.split(' ').flatMap((name) => [`<${name}>`, `</${name}>`]),
  ...['<a href="', "<i id='", '">', "'>", '"', "'", '<!--', '-->', '-', '<', '>', '<![CDATA[', ']]>'],
  ...['x', 'two words ', ' ', '\n', '\r', '\r\n', '\0', '&amp;', '&not', '&#32;', '&', 'é', '😀'],
];

const ATTRIBUTE_PIECES = [
  ...[' a', ' B', '\r\nc', ' a=', '="x"', "='y'", '=z', '=', '"', "'", '/', ' ', '\f', '\u00a0', '\0', '\r'],
  ...['="&amp;&copy=&not x&#128;&notit;"', '=&lt', '="a\r\nb"', '="<>"'],
];
const attributes = fc.array(fc.constantFrom(...ATTRIBUTE_PIECES), { maxLength: 5 });
const tag = fc
  .tuple(fc.constantFrom('<p', '<A', '</p', '<svg', '<x-y', '<pre', '<script', '</script'), attributes)
  .map(([start, rest]) => `${start}${rest.join('')}>`);

test('the tree is the one that parse5 builds with its own tokenizer', () => {
  const options = { treeAdapter, scriptingEnabled: false };
  const pieces = fc.array(fc.oneof({ arbitrary: fc.constantFrom(...PIECES), weight: 4 }, tag), {
    maxLength: 40,
    size: 'max',
  });
  const property = fc.property(pieces, (parts) => {
    const html = parts.join('');
    expect(serialize(parseDocument(html, options), options)).toBe(serialize(parse(html, options), options));
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});
