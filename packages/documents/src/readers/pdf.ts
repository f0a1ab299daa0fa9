import { initSync, LiteParse, type ParsedPage } from '@llamaindex/liteparse-wasm';
import { type Anchor, messageOf } from '@trawl/core';
import { getDocumentProxy } from 'unpdf';
import { type Converted, markdownDocument, withoutTags } from '../files/markdown-document.ts';
import { withBoldLabels } from '../files/pdf/labels.ts';
import { bodySizeOf, marginLinesOf } from '../files/pdf/margin-lines.ts';
import { withoutQuotes, withUprightBullets } from '../files/pdf/markup.ts';
import { type PageText, withoutRunningHeaders } from '../files/pdf/running-headers.ts';
import { UnreadFile } from '../files/unread.ts';
import { isCrash, rejectingOnCrash, startWasm } from '../files/wasm.ts';
import { MAX_MARKDOWN_LENGTH } from '../markdown/writer.ts';
import type { Document, Source } from './document.ts';

/** Heading levels and the body's font size are worked out within a batch, and its words' boxes are all in memory at once. */
const PAGES_AT_ONCE = 300;
const MAX_PAGES = 100_000;
/** The dots that lead to a page's number in a table of contents. */
const DOT_LEADER = /(?: ?\.){8,} ?/g;

startWasm('@llamaindex/liteparse-wasm/liteparse_wasm_bg.wasm', initSync);

type Info = Pick<Converted, 'title' | 'metadata'>;
type Page = Pick<ParsedPage, 'pageNum'> & PageText & { uris: string[] };

/** A reader often gets text from the start of a file. A whole one has no object after its last end mark. */
function isCut(body: Buffer): boolean {
  const end = body.lastIndexOf('%%EOF');
  return (
    body.subarray(0, 1024).includes('%PDF-') && (end < 0 || /\d\s+obj\b/.test(body.toString('latin1', end, end + 4096)))
  );
}

async function pagesOf(body: Buffer): Promise<Page[]> {
  const parser = new LiteParse({
    ocrEnabled: false,
    outputFormat: 'markdown',
    imageMode: 'off',
    extractAnnotations: true,
    maxPages: MAX_PAGES,
    quiet: true,
  });
  const session = await parser.openBatchSession(body, PAGES_AT_ONCE);
  const pages: Page[] = [];
  let length = 0;
  try {
    for (let batch = await session.nextBatch(); batch !== undefined; batch = await session.nextBatch()) {
      const bodySize = bodySizeOf(batch.result.pages);
      for (const page of batch.result.pages) {
        const { pageNum, text, markdown, annotations = [] } = page;
        length += markdown.length;
        if (length > MAX_MARKDOWN_LENGTH) throw new UnreadFile('too-large');
        const uris = annotations.flatMap(({ uri }) => uri ?? []);
        // A page without text comes as an empty code block.
        pages.push({
          pageNum,
          markdown: text.trim() === '' ? '' : withUprightBullets(markdown.trim(), page),
          marginLines: marginLinesOf(page, bodySize),
          uris,
        });
      }
    }
    if (pages.length < session.totalPages) throw new UnreadFile(pages.length >= MAX_PAGES ? 'too-large' : 'damaged');
    return pages;
  } finally {
    session.free();
    parser.free();
  }
}

/** The pages that have text, as they are written out. */
function tidied(pages: Page[]): Page[] {
  const texts = withBoldLabels(withoutRunningHeaders(pages));
  return pages.flatMap((page, index) => {
    const text = texts[index];
    return text ? { ...page, markdown: withoutQuotes(withoutTags(text.replace(DOT_LEADER, ' … '))) } : [];
  });
}

/** `D:20260131090000+01'00'` in ISO 8601. */
function dateOf(written: string | undefined): string | undefined {
  const [, year, month = '01', day = '01', hour, minute = '00', second = '00', zone, zoneMinutes = '00'] =
    /^(?:D:)?(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?(Z|[+-]\d\d)?'?(\d\d)?/.exec(written ?? '') ?? [];
  if (year === undefined || hour === undefined) return year && `${year}-${month}-${day}`;
  return `${year}-${month}-${day}T${hour}:${minute}:${second}${zone === undefined || zone === 'Z' ? (zone ?? '') : `${zone}:${zoneMinutes}`}`;
}

/** The converter does not give the information dictionary. pdf.js reads it without touching a page. */
async function infoOf(body: Buffer): Promise<Info> {
  const file = await getDocumentProxy(new Uint8Array(body), { verbosity: 0 });
  try {
    const { info, metadata } = await file.getMetadata();
    const text = (value: unknown): string | undefined => (typeof value === 'string' && value.trim()) || undefined;
    const field = (name: string): string | undefined => text((info as Record<string, unknown>)[name]);
    return {
      title: field('Title') ?? text(metadata?.get('dc:title')),
      metadata: {
        description: field('Subject'),
        language: field('Language'),
        author: field('Author'),
        published: dateOf(field('CreationDate')),
        modified: dateOf(field('ModDate')),
      },
    };
  } finally {
    await file.loadingTask.destroy();
  }
}

/** The first line of a cover that has no heading. The next heading would be "Contents". */
function coverTitleOf(firstPage: string): string | undefined {
  return /^#{1,2} /m.test(firstPage) ? undefined : /^[#* ]*([^\n|`*]{3,80})\**(?:\n|$)/.exec(firstPage)?.[1];
}

export async function read(source: Source): Promise<Document> {
  const { body } = source;
  if (isCut(body)) throw new UnreadFile('cut');
  const pages = await rejectingOnCrash(() => pagesOf(body)).catch((error: unknown) => {
    if (error instanceof UnreadFile) throw error;
    throw new UnreadFile(isCrash(error) ? 'too-large' : /password/i.test(messageOf(error)) ? 'encrypted' : 'damaged');
  });
  const withText = tidied(pages);
  if (withText.length === 0) throw new UnreadFile('scanned');

  let line = 0;
  const anchors = withText.map(({ pageNum, markdown }): Anchor => {
    const start = line;
    line += markdown.split('\n').length + 1;
    return [start, `page=${pageNum}`];
  });
  // The text is worth having without a title or dates.
  const { title, metadata } = await infoOf(body).catch((): Info => ({}));
  const document = markdownDocument(source, {
    title: title ?? coverTitleOf(withText[0]?.markdown ?? ''),
    metadata,
    markdown: withText.map(({ markdown }) => markdown).join('\n\n'),
    links: pages.flatMap(({ uris }) => uris.map((url) => ({ url, text: '' }))),
    anchors,
  });
  const blank = pages.filter(({ markdown }) => markdown === '');
  return blank.length * 2 > pages.length ? { ...document, unread: 'partly-scanned' } : document;
}
