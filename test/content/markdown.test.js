import { expect, test } from 'vitest';
import { loadMarkdownConverter } from '../../packages/content/src/markdown/convert.ts';
import { loadTreeParser } from '../../packages/content/src/tree.ts';
import { keeping } from './keeping.js';

const [parseTree, toMarkdown] = [await loadTreeParser(), await loadMarkdownConverter()];
const URL = 'https://shop.test/a/b';
const markdownOf = (html) => toMarkdown(parseTree(html), URL, { title: 'T', base: URL });

test.each([
  ['the main content', '<nav>Menu</nav><main><h1>A</h1><p>b <b>c</b>\nd</main><footer>F</footer>', '# A\n\nb **c** d'],
  [
    'absolute links',
    '<a href="x_y#z"><code>f</code></a> <a href="javascript:1">j</a>',
    '[`f`](https://shop.test/a/x_y#z) j',
  ],
  ['images', '<img src="/i.png" alt="a]">', '![a\\]](https://shop.test/i.png)'],
  ['text as text', '<p>&lt;script&gt;', '\\<script>'],
  ['code', '<pre class="language-js">a_b\n\n\n\n\n```</pre>', '````js\na_b\n\n\n\n\n```\n````'],
  ['nested lists', '<ol><li>a<ul><li>b</ul><li>c</ol>', '1. a\n\n   - b\n2. c'],
  ['code in a list', '<ul><li><pre>a\n b</pre></ul>', '- ```\n  a\n   b\n  ```'],
  [
    'tables',
    '<table><tr><th>A<th>B<tr><td rowspan=2>a | b|c<td>1<tr><td>2</table>',
    '| A | B |\n| --- | --- |\n| a \\| b\\|c | 1 |\n|  | 2 |',
  ],
])('Markdown keeps %s', (_, html, expected) => {
  expect(markdownOf(html)).toBe(`---\nurl: "https://shop.test/a/b"\ntitle: "T"\n---\n\n${expected}\n`);
});

test('every URL gets a safe file of its own, in any letter case', async () => {
  const { keep } = await keeping({ markdown: true });
  const paths = ['/', '/index', '/A', '/a', '/a/', '/a?b', '/..%2f..%2fx', '/con', `/${'x'.repeat(5000)}`];
  const urls = [...paths.map((path) => `https://shop.test${path}`), 'http://shop.test/', 'http://nul/', 'http://../'];
  const files = await Promise.all(urls.map(async (url) => (await keep('x', { url })).markdown));
  expect(new Set(files).size).toBe(urls.length);
  for (const file of files) expect(file).toMatch(/^markdown\/(?!nul\/)[a-z0-9-]+\/[a-z0-9-]{20,120}\.md$/);
});
