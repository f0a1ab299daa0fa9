import { createHash } from 'node:crypto';
import type { Page } from '@trawl/core';
import type { CheerioAPI } from 'cheerio';
import { shownText } from '../dom.ts';
import { convertElements } from './conversion.ts';
import { type ContentSelectors, selectContent } from './select.ts';

/** Characters that JSON leaves as they are, and that YAML forbids or reads as a line break. */
const UNFIT_FOR_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

export interface MarkdownFile {
  markdown: string;
  /** Of the content alone, so that a new URL or title does not change it. */
  markdownHash: string;
}

/** A page's Markdown file. This removes nodes from the tree, so it must be its last use. */
export function toMarkdown(
  $: CheerioAPI,
  url: string,
  page: Pick<Page, 'title' | 'base' | 'noindex'>,
  selectors: ContentSelectors,
): MarkdownFile {
  const roots = selectContent($, { url, title: page.title }, selectors);
  const content = convertElements(roots, { base: page.base, isChosen: selectors.content !== null });
  const frontMatter = `url: ${yamlString(url)}\ntitle: ${yamlString(page.title)}\n${page.noindex ? 'noindex: true\n' : ''}`;
  return { markdown: `---\n${frontMatter}---\n\n${content}\n`, markdownHash: hashOf(content) };
}

/** A hash of the words of a page's main content, without converting it. Like `toMarkdown`, it uses up the tree. */
export function mainTextHash($: CheerioAPI, page: { url: string; title: string }, selectors: ContentSelectors): string {
  return hashOf(selectContent($, page, selectors).map(shownText).join(' '));
}

function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

function yamlString(text: string): string {
  return JSON.stringify(text).replace(
    UNFIT_FOR_YAML,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
