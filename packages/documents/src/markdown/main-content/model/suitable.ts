import type { Box } from '../box.ts';
import { HINT } from '../hints.ts';
import type { Choice } from '../select.ts';
import { Outline } from './outline.ts';

/** A page with fewer classes has no template, so all that is on it was put there by its author. */
const MIN_CLASSES = 12;
/** A page with less text has too little structure to go by. */
const MIN_TEXT = 400;
const MIN_BLOCKS = 3;

/** The page's outline, if the model is to judge it. */
export function outlineFor({ boxes, body, page }: Choice): Outline | undefined {
  // In documentation and mathematics, a short line or a list of links is content.
  if (page.isManual || body.hintsWithin & HINT.formula || !hasClasses(body, new Set())) return undefined;
  const outline = new Outline(boxes);
  return outline.blocks.length >= MIN_BLOCKS && outline.page.all.text >= MIN_TEXT ? outline : undefined;
}

function hasClasses(box: Box, found: Set<string>): boolean {
  if (box.element.className) found.add(box.element.className);
  return found.size >= MIN_CLASSES || box.children.some((child) => hasClasses(child, found));
}
