import { removeAll } from '../../../tree/dom.ts';
import type { Element } from '../../../tree/nodes.ts';
import type { Box } from '../box.ts';
import { rulesAtEdges, strayName } from '../edges.ts';
import type { Choice } from '../select.ts';
import { decide, factsOf } from './decide.ts';
import { describeBlocks } from './features.ts';
import { Network, parseWeights } from './network.ts';
import type { Block } from './outline.ts';
import { outlineFor } from './suitable.ts';
import { WEIGHTS } from './weights.ts';

const NETWORK = new Network(parseWeights(WEIGHTS));

/** Removes from what the rules chose all that the Markdown is better without. Gives the roots that are left. */
export function trim(roots: Element[], choice: Choice): Element[] {
  const name = strayName(choice);
  const gone = elementsToRemove(rejectedBlocks(choice));
  if (name) gone.add(name.element);
  removeAll([...gone]);
  const left = roots.filter((root) => !gone.has(root));
  removeAll(rulesAtEdges(left));
  return left;
}

/** The blocks that the model takes for boilerplate. */
function rejectedBlocks(choice: Choice): Block[] {
  const outline = outlineFor(choice);
  if (!outline) return [];
  const facts = factsOf(outline.blocks, choice.page);
  const probabilities = facts.map(() => 1);
  const isInDoubt = facts.map(({ isProtected }) => !isProtected);
  NETWORK.reset();
  describeBlocks(outline, choice, isInDoubt, (row, index) => {
    probabilities[index] = NETWORK.predict(row);
  });
  const kept = decide(facts, probabilities);
  return outline.blocks.filter((_, index) => !kept[index]);
}

/** A teaser that has lost all its text goes whole, with its picture. A picture that has lost its caption stays. */
function elementsToRemove(blocks: readonly Block[]): Set<Element> {
  // `written` is the text as the boxes measured it, with its ages.
  const losses = new Map<Box, { written: number; text: number; linkText: number }>();
  for (const block of blocks) {
    for (let box: Box | undefined = block.box; box; box = box.parent) {
      const loss = losses.get(box) ?? { written: 0, text: 0, linkText: 0 };
      losses.set(box, loss);
      loss.written += block.box.text;
      loss.text += block.wording.text;
      loss.linkText += block.wording.linkText;
    }
  }
  const gone = new Set<Element>();
  for (const [box, { written, text, linkText }] of losses) {
    // Without one of its cells, a row would put the others in the wrong columns.
    if (written < box.text || box.tag === 'td') continue;
    if (box.images === 0 || linkText * 4 > text) gone.add(box.element);
  }
  return gone;
}
