// Describes each block by numbers that mean the same in any language. A change here needs a new training.
// Each `write` function fills the row from `start` on, and returns the index after what it wrote.
import type { Choice } from '../select.ts';
import { NAME_COUNT } from './names.ts';
import { type Block, type Group, HOLDER_COUNT, type Outline, WHOLES } from './outline.ts';
import { kindOf } from './page-kind.ts';
import { Totals } from './totals.ts';
import { ENDING_COUNT, KIND_COUNT } from './wording.ts';

export const FEATURE_COUNT = 183;

const ROW = new Float64Array(FEATURE_COUNT);
const NOTHING = new Totals();

const share = (part: number, whole: number): number => (whole > 0 ? part / whole : 0);

/** About the base-2 logarithm of `count + 1`: exact at powers of two and straight between them, which is much faster. */
function scale(count: number): number {
  const whole = 31 - Math.clz32(count + 1);
  return whole + (count + 1) / (1 << whole) - 1;
}

const signedScale = (count: number): number => (count < 0 ? -scale(-count) : scale(count));

/** What the features of all blocks refer to. */
interface Survey {
  blocks: readonly Block[];
  page: Totals;
  /** The body of the text is the group whose own blocks have most prose. */
  body: Group;
  /** The index of the block that is the page's title, or -1. */
  title: number;
  /** The blocks that have been passed. */
  before: Totals;
}

/** Calls `use` with the features of each block that `isWanted`. The row is overwritten for the next block. */
export function describeBlocks(
  outline: Outline,
  choice: Choice,
  isWanted: readonly boolean[],
  use: (row: Float64Array, index: number) => void,
): void {
  const { blocks } = outline;
  let body = outline.page;
  for (const { group } of blocks) if (group.own.prose > body.own.prose) body = group;
  const title = blocks.findIndex(({ box }) => box === choice.page.title);
  const survey: Survey = { blocks, page: outline.page.all, body, title, before: new Totals() };
  const start = writePage(survey, choice);
  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index] as Block;
    if (isWanted[index]) {
      writeBlock(start, survey, block, index);
      use(ROW, index);
    }
    survey.before.add(block.totals);
  }
}

function writePage({ blocks, page, body, title }: Survey, choice: Choice): number {
  let cardText = 0;
  for (const { card, totals } of blocks) if (card) cardText += totals.text;
  let at = writeTotals(0, page, page);
  ROW[at++] = scale(page.text);
  ROW[at++] = share(body.own.prose, page.prose);
  ROW[at++] = share(cardText, page.text);
  ROW[at++] = Number(title >= 0);
  ROW[at++] = Number(choice.page.isThread);
  ROW[at++] = Number(choice.page.isShop);
  for (const sign of kindOf(choice)) ROW[at++] = sign;
  return at;
}

function writeBlock(start: number, survey: Survey, block: Block, index: number): void {
  const { blocks, page } = survey;
  const { group, card, section } = block;
  let at = writeShape(start, block, page);
  at = writeWording(at, block);
  at = writeNames(at, block, page);
  at = writePlace(at, survey, block, index);
  at = writeTotals(at, block.alike, page);
  at = writeTotals(at, section, page);
  at = writeTotals(at, card?.totals ?? NOTHING, page);
  at = writeTotals(at, group.own, page);
  at = writeTotals(at, group.all, page);
  at = writeTotals(at, group.outer?.all ?? page, page);
  at = writeTotals(at, group.outer?.outer?.all ?? page, page);
  at = writeTotals(at, branchOf(block, survey.body), page);
  at = writeNeighbour(at, index > 0 ? blocks[index - 1] : undefined);
  at = writeNeighbour(at, index + 1 < blocks.length ? blocks[index + 1] : undefined);
  writeNeighbour(at, section.headings > 0 ? blocks[section.first] : undefined);
}

function writeShape(start: number, { box, wording, level, holders }: Block, page: Totals): number {
  const { text } = wording;
  let at = start;
  ROW[at++] = scale(text);
  ROW[at++] = Math.sqrt(share(text, page.text));
  ROW[at++] = share(wording.linkText, text);
  ROW[at++] = share(wording.prose, text);
  ROW[at++] = Math.min(1, share(wording.emphasised, text));
  ROW[at++] = Math.min(1, share(wording.strong, text));
  ROW[at++] = scale(box.links);
  ROW[at++] = Number(box.images > 0);
  ROW[at++] = Number(box.ownText > 0);
  ROW[at++] = Number(level > 0);
  ROW[at++] = level;
  ROW[at++] = Number(box.tag === 'p');
  ROW[at++] = Number(box.tag === 'div');
  ROW[at++] = Number(WHOLES.has(box.tag));
  ROW[at++] = Number(box.element.className !== undefined);
  for (let bit = 0; bit < HOLDER_COUNT; bit++) ROW[at++] = (holders >> bit) & 1;
  return at;
}

function writeWording(start: number, { wording }: Block): number {
  const { kinds, text, ending } = wording;
  let at = start;
  for (let kind = 1; kind <= KIND_COUNT; kind++) ROW[at++] = Math.sqrt(share(kinds[kind] as number, text));
  for (let kind = 1; kind <= ENDING_COUNT; kind++) ROW[at++] = Number(ending === kind);
  return at;
}

/** A name says most about a block when little else has it, so the nearest group with that name counts by its size. */
function writeNames(start: number, block: Block, page: Totals): number {
  for (let name = 0; name < NAME_COUNT; name++) ROW[start + name] = (block.names >> name) & 1;
  let seen = block.names;
  for (let group: Group | undefined = block.group; group; group = group.outer) {
    // Each turn takes the lowest bit.
    for (let bits = group.names & ~seen; bits !== 0; bits &= bits - 1) {
      ROW[start + 31 - Math.clz32(bits & -bits)] = 1 - 0.8 * share(group.all.text, page.text);
    }
    seen |= group.names;
  }
  return start + NAME_COUNT;
}

function writePlace(start: number, { page, before, body, title }: Survey, block: Block, index: number): number {
  const { group, card, section, copies, totals } = block;
  let at = start;
  ROW[at++] = share(before.text, page.text);
  ROW[at++] = share(before.prose, page.prose);
  ROW[at++] = scale(before.prose);
  ROW[at++] = scale(before.headings);
  ROW[at++] = scale(before.prices);
  ROW[at++] = scale(page.prose - before.prose - totals.prose);
  ROW[at++] = scale(page.last - index);
  ROW[at++] = title < 0 ? 0 : signedScale(index - title);
  ROW[at++] = Number(index < title);
  ROW[at++] = scale(index - section.first);
  ROW[at++] = Number(group === body);
  ROW[at++] = signedScale(group.depth - body.depth);
  ROW[at++] = signedScale(index - body.own.first);
  ROW[at++] = signedScale(index - body.own.last);
  ROW[at++] = share(commonHolder(group, body.all.first, body.all.last).text, page.text);
  ROW[at++] = title < 0 ? 1 : share(commonHolder(group, title, title).text, page.text);
  ROW[at++] = scale(copies.blocks - 1);
  ROW[at++] = Number(copies.first < index);
  ROW[at++] = scale(card?.of ?? 0);
  ROW[at++] = scale(card?.place ?? 0);
  return at;
}

const spans = ({ all }: Group, first: number, last: number): boolean => all.first <= first && all.last >= last;

/** The smallest group from `group` outwards that holds the blocks from `first` to `last`. */
function commonHolder(group: Group, first: number, last: number): Totals {
  let holder = group;
  while (holder.outer && !spans(holder, first, last)) holder = holder.outer;
  return holder.all;
}

/** The largest part of the page that holds the block but not the body of the text. */
function branchOf(block: Block, { all: { first, last } }: Group): Totals {
  let branch = block.totals;
  for (let group = block.group; group.outer && !spans(group, first, last); group = group.outer) branch = group.all;
  return branch;
}

function writeTotals(start: number, totals: Totals, page: Totals): number {
  const { blocks, text } = totals;
  let at = start;
  ROW[at++] = scale(blocks);
  ROW[at++] = Math.sqrt(share(text, page.text));
  ROW[at++] = scale(share(text, blocks));
  ROW[at++] = share(totals.prose, text);
  ROW[at++] = share(totals.linkText, text);
  ROW[at++] = share(totals.prices, blocks);
  ROW[at++] = share(totals.headings, blocks);
  ROW[at++] = Math.min(1, share(totals.images, blocks));
  return at;
}

function writeNeighbour(start: number, block: Block | undefined): number {
  let at = start;
  ROW[at++] = block ? scale(block.wording.text) : 0;
  ROW[at++] = block ? share(block.wording.linkText, block.wording.text) : 0;
  ROW[at++] = block ? block.level : 0;
  return at;
}
