// Turns labelled pages into the model's examples.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { trawl } from './source.mjs';

/** A block with fewer words than this could match the labelled text by chance. */
const SHINGLE = 4;
/** What a block with a labelled passage counts, where all the blocks of a fully labelled page count about 1. */
const PASSAGE_WEIGHT = 0.09;

export const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
const collapse = (text) => text.replace(/\s+/g, ' ').trim();

export function countsOf(words) {
  const counts = new Map();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

/** Each page of `folder`, with its blocks and their features, and what is needed to score a choice of them. */
export function readExamples(folder) {
  const read = (file) => gunzipSync(readFileSync(join(folder, file)));
  const lines = read('truth.jsonl.gz').toString().trim().split('\n');
  return lines.map((line) => JSON.parse(line)).map((page) => exampleOf(page, read(`html/${page.id}.html.gz`)));
}

function exampleOf(page, html) {
  const { hostname, pathname } = URL.canParse(page.url) ? new URL(page.url) : { hostname: '', pathname: '/' };
  const url = `http://localhost${pathname}`;
  const tree = trawl.parseTree(trawl.sourceOf(html, page.content === undefined ? undefined : 'utf-8').utf8);
  const titleElement = trawl.findFirst(tree, ({ name }) => name === 'title');
  const title = titleElement ? trawl.rawText(titleElement) : '';
  const { roots, context } = trawl.selectContent(tree, { url, title }, { content: null, strip: [] });
  const outline = context && trawl.outlineFor(context);
  const blocks = outline?.blocks ?? [];
  const rows = [];
  const everyBlock = blocks.map(() => true);
  if (outline) trawl.describeBlocks(outline, context, everyBlock, (row) => rows.push(Float32Array.from(row)));
  const plainOf = (elements) => plain(trawl.convertElements(elements, { base: url, isChosen: false }));
  return {
    id: page.id,
    site: siteOf(hostname) || `${page.id}`,
    type: page.type ?? 'passages',
    content: page.content,
    wanted: page.with?.map(collapse),
    unwanted: page.without?.map(collapse),
    text: plainOf(roots),
    texts: blocks.map(({ box }) => plainOf([box.element])),
    facts: outline ? trawl.factsOf(blocks, context.page) : [],
    rows,
  };
}

/** The name that a site's hosts share: `example` for `shop.example.co.uk`. */
function siteOf(hostname) {
  return hostname
    .replace(/(?:\.(?:co|com|org|ac|gov|net))?\.[a-z]+$/, '')
    .split('.')
    .at(-1);
}

/** The words of Markdown, without images, link targets and marks. */
function plain(markdown) {
  const text = markdown
    .replace(/!\[(?:\\.|[^\]\\])*\]\([^)]*\)/g, '')
    .replace(/\]\([^)]*\)/g, ']')
    .replace(/^\s*(`{3,}|~{3,}).*$|<br>/gm, ' ')
    .replace(/^[ >]*(#{1,6} |[-*+] )?/gm, '')
    .replace(/\\([^\p{L}\p{N}])|[*`[\]]|~~/gu, '$1');
  return collapse(text);
}

/** For each block, how much of it is content, from 0 to 1, and how much it counts. Unlabelled blocks count 0. */
export function labelsOf(example) {
  return example.content === undefined ? labelsByPassages(example) : labelsByContent(example);
}

function labelsByPassages({ texts, wanted, unwanted }) {
  return texts.map((text) => {
    if (wanted.some((passage) => text.includes(passage))) return { label: 1, weight: PASSAGE_WEIGHT };
    return { label: 0, weight: unwanted.some((passage) => text.includes(passage)) ? PASSAGE_WEIGHT : 0 };
  });
}

function labelsByContent({ content, text, texts }) {
  const reference = wordsOf(content);
  // A page that was labelled as empty says nothing about which of its blocks are content.
  if (reference.length === 0) return texts.map(() => ({ label: 0, weight: 0 }));
  const shingleAt = (words, index) => words.slice(index, index + SHINGLE).join(' ');
  const shingles = new Set(reference.map((_, index) => shingleAt(reference, index)));
  const running = ` ${reference.join(' ')} `;
  const left = countsOf(reference);
  const take = (word) => left.get(word) > 0 && left.set(word, left.get(word) - 1);
  const blocks = texts.map(wordsOf);
  const labels = blocks.map(() => 0);

  // Long blocks claim their words first, so that a label which repeats some of them is not taken for content.
  for (const [index, words] of blocks.entries()) {
    if (words.length < SHINGLE) continue;
    let end = 0;
    const matched = words.filter((word, at) => {
      if (at + SHINGLE <= words.length && shingles.has(shingleAt(words, at))) end = at + SHINGLE;
      return at < end && take(word);
    });
    labels[index] = matched.length / words.length;
  }
  for (const [index, words] of blocks.entries()) {
    if (words.length === 0 || words.length >= SHINGLE || !running.includes(` ${words.join(' ')} `)) continue;
    labels[index] = words.filter(take).length / words.length;
  }
  // A block counts by how far it can move its page's F1: a right word adds 1 - F1/2, and a wrong one takes F1/2.
  const size = (reference.length + wordsOf(text).length) / 2;
  const unused = countsOf(reference);
  const f1 =
    wordsOf(text).filter((word) => unused.get(word) > 0 && unused.set(word, unused.get(word) - 1)).length / size;
  return blocks.map((words, index) => {
    const [gain, loss] = [labels[index] * (1 - f1 / 2), ((1 - labels[index]) * f1) / 2];
    if (words.length === 0 || gain + loss === 0) return { label: 0, weight: 0 };
    return { label: gain / (gain + loss), weight: (2 * (gain + loss) * (words.length + 2)) / size };
  });
}
