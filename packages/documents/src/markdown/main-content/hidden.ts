import type { Box } from './box.ts';
import { HINT, hasHint } from './hints.ts';

const HIDING_STYLE = /display:\s*none|visibility:\s*hidden/;
const SCREEN_READER_CLASS = /(?:^|\s)(?:sr-only|visually-?hidden|screen-reader-text|show-for-sr)(?:\s|$)/;
const HIDING_CLASS = /(?:^|\s)(?:hidden|hide|d-none)(?:\s|$)/;
/** Utility classes that show an element again from some width of screen: `md:block`, `d-lg-flex`. */
const SHOWING_CLASS = /:(?:block|flex|grid|inline|table)|\bd-\w\w-/;
const MAX_LABEL = 120;

/** True if a reader does not see the box, and cannot open it as a tab or an accordion. */
export function isHidden(box: Box): boolean {
  // A hidden image may be one that loads lazily, or a formula's picture.
  if (box.text === 0) return false;
  const { element } = box;
  const names = element.className ?? '';
  const hidden = element.attribute('hidden');
  const style = element.attribute('style') ?? '';
  // A teaser hides its second link to one page from screen readers only, and that link may be its summary.
  const isAriaHidden = element.attribute('aria-hidden') === 'true' && !(box.tag === 'a' && box.text > MAX_LABEL);
  if (SCREEN_READER_CLASS.test(names)) return true;
  const isSurelyHidden = (hidden !== undefined && hidden !== 'until-found') || HIDING_STYLE.test(style);
  // Carousels mark the slides that wait with aria-hidden, and scripts take a hiding class off, so sentences stay.
  const seemsHidden = box.prose === 0 && (isAriaHidden || (HIDING_CLASS.test(names) && !SHOWING_CLASS.test(names)));
  return (isSurelyHidden || seemsHidden) && !isPanel(box);
}

function isPanel(box: Box): boolean {
  if (box.role === 'tabpanel' || box.role === 'region' || box.element.attribute('aria-labelledby')) return true;
  if (box.exhibits > 0 || hasHint(box, HINT.panel) || hasHint(box.parent, HINT.panel)) return true;
  return box.prose > 0 && followsLabel(box);
}

/** An accordion without any markup for it is a short label and then the hidden text. */
function followsLabel(box: Box): boolean {
  const [label, panel] = box.parent?.children ?? [];
  return panel === box && label !== undefined && label.text > 0 && label.text <= MAX_LABEL;
}
