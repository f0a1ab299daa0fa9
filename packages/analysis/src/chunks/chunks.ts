import { hash } from 'node:crypto';
import { type Visit, withoutFragment } from '@trawl/core';
import { type Block, blocksOf, headingOf } from './blocks.ts';
import { splitSection } from './split.ts';

export const DEFAULT_CHUNK_SIZE = 2000;
export const MIN_CHUNK_SIZE = 100;

export interface Chunk {
  /** It follows from the URL, the headings and the text, so it stays for as long as they do. */
  id: string;
  url: string;
  /** The URL that opens the page at this chunk's section. */
  source: string;
  title: string;
  /** Those above the chunk, the outermost first. */
  headings: string[];
  text: string;
  staleSince?: string;
  canonical?: Visit['canonical'];
  noindex?: Visit['noindex'];
}

/** A run of headings, and the blocks up to the next heading. */
function* sectionsOf(blocks: Block[]): Generator<{ headings: Block[]; body: Block[] }> {
  let section = { headings: [] as Block[], body: [] as Block[] };
  for (const block of blocks) {
    if (block.kind === 'heading' && section.body.length > 0) {
      yield section;
      section = { headings: [], body: [] };
    }
    section[block.kind === 'heading' ? 'headings' : 'body'].push(block);
  }
  yield section;
}

/** A route such as `#/about` takes the place of a fragment. */
function sourceOf(url: Visit['url'], fragment: string | undefined): string {
  if (!fragment || withoutFragment(url) !== url) return url;
  return new URL(`#${fragment}`, url).href;
}

export function chunksOf(
  line: Pick<Visit, 'url' | 'title' | 'anchors' | 'staleSince' | 'canonical' | 'noindex'>,
  markdown: string,
  size = DEFAULT_CHUNK_SIZE,
): Chunk[] {
  const { url, title = '', anchors = [], staleSince, canonical, noindex } = line;
  const chunks: Chunk[] = [];
  const repeats = new Map<string, number>();
  const byLevel: string[] = [];
  let anchor = -1;
  for (const section of sectionsOf(blocksOf(markdown))) {
    for (const { level, text } of section.headings.map(headingOf)) {
      byLevel.length = level;
      byLevel[level] = text;
    }
    const headings = byLevel.filter(Boolean);
    for (const piece of splitSection(section.headings, section.body, size)) {
      const at = Math.max(piece.line, section.headings.at(-1)?.line ?? 0);
      while ((anchors[anchor + 1]?.[0] ?? Number.POSITIVE_INFINITY) <= at) anchor++;
      const key = hash('sha256', JSON.stringify([url, headings, piece.text])).slice(0, 32);
      const repeat = repeats.get(key) ?? 0;
      repeats.set(key, repeat + 1);
      const id = repeat === 0 ? key : hash('sha256', `${key} ${repeat}`).slice(0, 32);
      chunks.push({
        id,
        url,
        source: sourceOf(url, anchors[anchor]?.[1]),
        title,
        headings,
        text: piece.text,
        staleSince,
        canonical,
        noindex,
      });
    }
  }
  return chunks;
}
