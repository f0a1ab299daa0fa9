import type { Page, Url } from '@trawl/core';
import type { CheerioAPI } from 'cheerio';
import type { TranslatorConfigObject } from 'node-html-markdown';
import { fencedCode, isLayout, list, pipeTable, quote } from './blocks.ts';
import { contentOf, isElement, mainContent, type TreeElement, type TreeNode } from './content.ts';

export type ToMarkdown = ($: CheerioAPI, url: Url, page: Page) => string;

const INLINE = /^(code|strong|b|em|i|del|s|strike)$/;
const BLOCKS =
  /^(p|h[1-6r]|[uod]l|li|d[dt]|blockquote|pre|div|section|article|main|header|footer|aside|form|center|figure|figcaption|details|summary|address|fieldset|table|caption|t(head|body|foot|r|d|h))$/;
const MAX_URLS_LENGTH = 20_000_000;

/** The library's own link rule rewrites `_` in a URL, which then names another page. */
const LINKS: TranslatorConfigObject = {
  a: ({ node }) => ({
    postprocess: ({ content }) =>
      content.replace(/\s+/g, ' ').replace(/\S(.*\S)?/, (text) => `[${text}](${node.getAttribute('href')})`),
  }),
};

export async function loadMarkdownConverter(): Promise<ToMarkdown> {
  const { NodeHtmlMarkdown } = await import('node-html-markdown');
  // `<` is escaped too, or a page's text would be HTML to whatever renders the file.
  const library = new NodeHtmlMarkdown({ globalEscape: [/[\\`*_~[\]<]/g, '\\$&'] }, LINKS);
  return ($, url, page) => {
    const main = mainContent($);
    const body = main ? new Conversion((html) => library.translate(html), page.base).blocks(main) : '';
    return `---\nurl: ${JSON.stringify(url)}\ntitle: ${JSON.stringify(page.title)}\n---\n\n${body}\n`;
  };
}

/**
 * Feeds node-html-markdown one cleaned paragraph at a time, because its time is quadratic in the length of its input.
 * Blocks are put together here: it folds blank lines in code, splits a cell at `|` and misplaces what a list holds.
 */
class Conversion {
  readonly #translate: (html: string) => string;
  readonly #base: string;
  #urlsLength = 0;

  constructor(translate: (html: string) => string, base: string) {
    this.#translate = translate;
    this.#base = base;
  }

  blocks(parent: TreeElement): string {
    const blocks: string[] = [];
    let inline = '';
    for (const node of contentOf(parent)) {
      if (isElement(node) && isBlock(node)) {
        blocks.push(this.#paragraph(inline), this.#block(node));
        inline = '';
      } else {
        inline += this.#html(node);
      }
    }
    return [...blocks, this.#paragraph(inline)].filter((block) => block !== '').join('\n\n');
  }

  #block(element: TreeElement): string {
    const { name } = element;
    if (name === 'hr') return '---';
    if (name === 'pre') return fencedCode(element);
    if (name === 'table' && !isLayout(element)) return pipeTable(element, (cell) => this.blocks(cell));
    if (name === 'ul' || name === 'ol') {
      const convert = (node: TreeNode): string =>
        isElement(node) && isBlock(node) ? this.#block(node) : this.#paragraph(this.#html(node));
      return list(element, convert);
    }
    const inside = this.blocks(element);
    if (inside === '') return '';
    if (name === 'blockquote') return quote(inside);
    return /^h\d$/.test(name) ? `${'#'.repeat(Number(name[1]))} ${inside.replace(/\s+/g, ' ')}` : inside;
  }

  #paragraph(html: string): string {
    return html.trim() === '' ? '' : this.#translate(html).trim();
  }

  #html(node: TreeNode): string {
    // The library drops the space that a leading line break stands for.
    if (!isElement(node)) return 'data' in node ? escaped(node.data.replace(/\s+/g, ' ')) : '';
    const { name, attribs } = node;
    if (name === 'br') return '<br>';
    if (name === 'img') {
      const alt = (attribs.alt ?? '').replace(/\s+/g, ' ').replace(/[\\[\]<`]/g, '\\$&');
      const src = this.#absolute(attribs.src);
      return src === undefined ? '' : `<img src="${escaped(src)}" alt="${escaped(alt)}">`;
    }
    const inside = contentOf(node)
      .map((child) => this.#html(child))
      .join('');
    const href = name === 'a' ? this.#absolute(attribs.href) : undefined;
    if (href !== undefined) return `<a href="${escaped(href)}">${inside}</a>`;
    if (INLINE.test(name)) return `<${name}>${inside}</${name}>`;
    return BLOCKS.test(name) ? `${inside} ` : inside;
  }

  #absolute(reference: string | undefined): string | undefined {
    if (reference === undefined || !URL.canParse(reference, this.#base)) return undefined;
    const url = new URL(reference, this.#base);
    if (!/^(https?|mailto|tel|ftp):$/.test(url.protocol)) return undefined;
    url.username = '';
    url.password = '';
    // A long base is repeated in every link, so a small page can ask for a huge file.
    this.#urlsLength += url.href.length;
    if (this.#urlsLength > MAX_URLS_LENGTH) throw new Error('the Markdown would be larger than 20 MB');
    return url.href.replace(/[ ()<>\\]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  }
}

/** Any element that holds a block is one, but for a link, whose text has to stay on one line. */
function isBlock({ name, attribs, children }: TreeElement): boolean {
  if (name === 'a' && attribs.href !== undefined) return false;
  return BLOCKS.test(name) || children.some((child) => isElement(child) && isBlock(child));
}

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
