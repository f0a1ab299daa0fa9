import { toMarkdown } from '../../packages/content/src/markdown/convert.ts';
import { loadTreeParser } from '../../packages/content/src/tree.ts';

export const URL = 'https://shop.test/a/b';
export const parseTree = await loadTreeParser();

export function fileOf(html, { content = 'body', strip = [], title = 'T', base = URL, noindex = false } = {}) {
  return toMarkdown(parseTree(html), URL, { title, base, noindex }, { content, strip });
}

/** Without the front matter. */
export function markdownOf(html, options) {
  return fileOf(html, options).markdown.replace(/^---\n.*?\n---\n\n|\n$/gs, '');
}
