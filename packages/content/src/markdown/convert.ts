import type { Page, Url } from '@trawl/core';
import type { CheerioAPI } from 'cheerio';
import type { TranslatorConfigObject } from 'node-html-markdown';
import { fencedCode, isLayout, pipeTable } from './blocks.ts';
import { contentOf, isElement, mainContent, type TreeElement, type TreeNode } from './content.ts';

export type ToMarkdown = ($: CheerioAPI, url: Url, page: Page) => string;

const TRANSLATED = /^(p|h[1-6]|ul|ol|li|blockquote|code|strong|b|em|i|del|s|strike|br|hr)$/;
const CONTAINERS =
  /^(div|section|article|main|header|footer|aside|form|center|figure|figcaption|details|summary|address|fieldset|d[ldt]|table|caption|t(head|body|foot|r|d|h))$/;
const BLOCKS = /^(p|h[1-6]|ul|ol|blockquote|hr|pre|table)$/;
/** Stands for a finished block. The HTML parser lets no NUL into a page's text, so a page cannot forge one. */
const MARK = '\0';
const MARKED_LINE = new RegExp(`^([^${MARK}\\n]*)${MARK}(\\d+)${MARK} *`, 'gm');
const MAX_MARKDOWN_LENGTH = 20_000_000;

/** The library's own link rule rewrites `_` in a URL, which then names another page. */
const LINKS: TranslatorConfigObject = {
  a: ({ node }) => ({
    postprocess: ({ content }) => {
      const text = content.replace(/\s+/g, ' ');
      return text.trim() === '' ? text : `[${text.trim()}](${node.getAttribute('href')})${/ $/.test(text) ? ' ' : ''}`;
    },
  }),
};

export async function loadMarkdownConverter(): Promise<ToMarkdown> {
  const { NodeHtmlMarkdown } = await import('node-html-markdown');
  // `<` is escaped too, or a page's text would be HTML to whatever renders the file.
  const library = new NodeHtmlMarkdown({ bulletMarker: '-', globalEscape: [/[\\`*_~[\]<]/g, '\\$&'] }, LINKS);
  return ($, url, page) => {
    const main = mainContent($);
    const body = main ? new Conversion((html) => library.translate(html), page.base).blocks(main) : '';
    return `---\nurl: ${JSON.stringify(url)}\ntitle: ${JSON.stringify(page.title)}\n---\n\n${body}\n`;
  };
}

/**
 * Feeds node-html-markdown one cleaned block at a time, because its time is quadratic in the length of its input.
 * Code and tables are written here: it folds blank lines in code, and splits a cell at a `|`.
 */
class Conversion {
  readonly #translate: (html: string) => string;
  readonly #base: string;
  readonly #finished: string[] = [];
  #urlsLength = 0;

  constructor(translate: (html: string) => string, base: string) {
    this.#translate = translate;
    this.#base = base;
  }

  blocks(parent: TreeElement): string {
    const blocks: string[] = [];
    let inline = '';
    for (const node of contentOf(parent)) {
      if (!isElement(node) || !(CONTAINERS.test(node.name) || BLOCKS.test(node.name))) {
        inline += this.#html(node);
        continue;
      }
      blocks.push(this.#markdown(inline), this.#ownBlock(node) ?? this.#block(node));
      inline = '';
    }
    return [...blocks, this.#markdown(inline)].filter((block) => block !== '').join('\n\n');
  }

  #block(element: TreeElement): string {
    return CONTAINERS.test(element.name) ? this.blocks(element) : this.#markdown(this.#html(element));
  }

  #ownBlock(element: TreeElement): string | undefined {
    if (element.name === 'pre') return fencedCode(element);
    return element.name === 'table' && !isLayout(element) ? pipeTable(element, (cell) => this.blocks(cell)) : undefined;
  }

  #markdown(html: string): string {
    if (html.trim() === '') return '';
    return this.#translate(html)
      .trim()
      .replace(MARKED_LINE, (_, before: string, index: string) => {
        // Inside a list item or a quote, every line of the block is indented like its first.
        const indent = before.includes('>') ? before.replace(/[^>]/g, ' ') : ' '.repeat(before.length);
        return before + (this.#finished[Number(index)] ?? '').replaceAll('\n', () => `\n${indent}`);
      })
      .replaceAll(MARK, '');
  }

  #html(node: TreeNode): string {
    // The library drops the space that a leading line break stands for.
    if (!isElement(node)) return 'data' in node ? escaped(node.data.replace(/\s+/g, ' ')) : '';
    const { name, attribs } = node;
    const own = this.#ownBlock(node);
    if (own !== undefined) return `<p>${MARK}${this.#finished.push(own) - 1}${MARK}</p>`;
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
    if (name === 'br' || name === 'hr') return `<${name}>`;
    if (TRANSLATED.test(name)) return `<${name}>${inside}</${name}>`;
    return CONTAINERS.test(name) ? `<div>${inside}</div>` : inside;
  }

  #absolute(reference: string | undefined): string | undefined {
    if (reference === undefined || !URL.canParse(reference, this.#base)) return undefined;
    const url = new URL(reference, this.#base);
    if (!/^(https?|mailto|tel|ftp):$/.test(url.protocol)) return undefined;
    url.username = '';
    url.password = '';
    // A long base is repeated in every link, so a small page can ask for a huge file.
    this.#urlsLength += url.href.length;
    if (this.#urlsLength > MAX_MARKDOWN_LENGTH) throw new Error('the Markdown would be larger than 20 MB');
    return url.href.replace(/[ ()<>\\]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  }
}

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
