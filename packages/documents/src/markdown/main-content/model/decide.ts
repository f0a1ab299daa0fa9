import { type Box, textOf } from '../box.ts';
import type { PageContext } from '../page.ts';
import type { Block } from './outline.ts';

/** A block goes when its probability of being content is this far below the F1 that the model expects on its page. */
const MARGIN = 0.35;
/** The model trims a page. Where it would take more of the text than this, only the least likely blocks go. */
const MAX_SHARE = 0.35;
const MIN_PARAGRAPH = 200;
const PRICE = /\p{Sc}\s?\d|\d\s?\p{Sc}/u;
/** A price this many blocks from the title is the price of what the page is about. */
const PRICE_DISTANCE = 12;

/** What the decision needs to know of a block, beside the model's opinion. */
export interface BlockFacts {
  text: number;
  /** 1 to 6 for a heading, else 0. */
  level: number;
  /** It stays whatever the model says: the title, a price near it, a long paragraph of the body, code or a data table. */
  isProtected: boolean;
}

export function factsOf(blocks: readonly Block[], page: PageContext): BlockFacts[] {
  const body = bodyOf(blocks);
  const title = blocks.findIndex(({ box }) => box === page.title);
  return blocks.map(({ box, wording, level }, index) => {
    const isNearTitle = title >= 0 && Math.abs(index - title) < PRICE_DISTANCE;
    const isParagraph = box.tag === 'p' && wording.prose >= MIN_PARAGRAPH && box.parent === body;
    const isProtected =
      index === title || box.exhibits > 0 || isParagraph || (isNearTitle && PRICE.test(textOf(box.element)));
    return { text: wording.text, level, isProtected };
  });
}

/** The box whose own paragraphs have most prose. */
function bodyOf(blocks: readonly Block[]): Box | undefined {
  const prose = new Map<Box | undefined, number>();
  let body: Box | undefined;
  let most = 0;
  for (const { box, wording } of blocks) {
    if (box.tag !== 'p') continue;
    const sum = (prose.get(box.parent) ?? 0) + wording.prose;
    prose.set(box.parent, sum);
    if (sum <= most) continue;
    body = box.parent;
    most = sum;
  }
  return body;
}

/** Of keeping the blocks that are more likely content than not. It is low where the model is unsure, so more stays there. */
function expectedF1(blocks: readonly BlockFacts[], probabilities: readonly number[]): number {
  let content = 0;
  let kept = 0;
  let keptContent = 0;
  blocks.forEach(({ text, isProtected }, index) => {
    const probability = isProtected ? 1 : (probabilities[index] as number);
    content += text * probability;
    if (probability <= 0.5) return;
    kept += text;
    keptContent += text * probability;
  });
  return kept === 0 ? 0 : (2 * keptContent) / (content + kept);
}

/** Whether each block is kept, given the probability that it is content. */
export function decide(blocks: readonly BlockFacts[], probabilities: readonly number[]): boolean[] {
  const kept = blocks.map(() => true);
  const threshold = expectedF1(blocks, probabilities) - MARGIN;
  const doubtful = blocks
    .map((block, index) => ({ block, index, probability: probabilities[index] as number }))
    .filter(({ block, probability }) => probability < threshold && !block.isProtected)
    .sort((a, b) => a.probability - b.probability);
  let allowance = blocks.reduce((sum, block) => sum + block.text, 0) * MAX_SHARE;
  for (const { block, index } of doubtful) {
    allowance -= block.text;
    if (allowance < 0) break;
    kept[index] = false;
  }

  // Text that stays keeps its heading.
  for (let index = blocks.length - 2; index >= 0; index--) {
    const { level } = blocks[index] as BlockFacts;
    const next = (blocks[index + 1] as BlockFacts).level;
    if (level > 0 && kept[index + 1] && (next === 0 || next > level)) kept[index] = true;
  }
  return kept;
}
