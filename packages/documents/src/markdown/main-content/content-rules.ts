import { type Box, isHeading, isInline, keptChildren, setOf, textOf } from './box.ts';
import { HINT, hasHint } from './hints.ts';
import type { PageContext } from './page.ts';
import { named, type Rule, type Test } from './rule.ts';

/** How the headings of boilerplate begin. */
const BOILERPLATE_HEADINGS = [
  'related|similar|recommended (?:for you|posts|articles|products|stories|reading)',
  'you (?:may|might) (?:also )?(?:like|be interested|enjoy)',
  'more (?:from|like this|stories|articles|posts|news)',
  '(?:recent|latest|popular) (?:posts|articles|stories|news)',
  'read (?:next|more)|(?:keep|continue) reading',
  'recently viewed|frequently bought|(?:customers|people) (?:also|who)|customer reviews',
  'leave a (?:reply|comment)|your answer|about the author',
  'share this|subscribe|sign up|get in touch|contact us',
  'table of contents|on this page',
];
const BOILERPLATE_HEADING = new RegExp(`^\\s*(?:${BOILERPLATE_HEADINGS.join('|')})\\b`, 'i');
const MAX_HEADING = 60;
/** How many wrappers may lie between a section and its heading. */
const MAX_HEADING_DEPTH = 5;
const MAX_CARD = 400;
const MIN_CARDS = 3;
const MIN_TEASERS = 2;
const MIN_REPEAT = 80;
/** As long as "last edited 1". */
const MIN_STAMP = 11;
const MAX_STAMP = 120;
const EDIT_STAMP =
  /(?:last (?:modified|edited|updated|changed)|zuletzt (?:geändert|bearbeitet)|dernière modification|última modificaci[oó]n|ultima modifica)\D{0,15}\d/i;
const CONTAINERS = setOf('div section ul');
const REPEATABLE = setOf('div section ul li article a');

const notManual = (page: PageContext): boolean => !page.isManual;

/** What stands among the content. These run on the page's main element, and their evidence is weaker. */
export const CONTENT_RULES: readonly Rule[] = [
  {
    name: 'related pages',
    when: notManual,
    needs: HINT.related,
    matches: named(HINT.related),
    maxShare: 0.45,
    maxTotalShare: 0.6,
  },
  { name: 'promotion', needs: HINT.promotion, matches: named(HINT.promotion), maxShare: 0.3, maxTotalShare: 0.4 },
  // Marketing pages are built of such blocks, so only the short ones go.
  {
    name: 'call to action',
    needs: HINT.callToAction,
    matches: named(HINT.callToAction, 150),
    maxShare: 0.2,
    maxTotalShare: 0.2,
  },
  { name: 'share buttons', needs: HINT.sharing, matches: named(HINT.sharing, 150), maxShare: 0.2, maxTotalShare: 0.3 },
  {
    name: 'byline',
    when: notManual,
    needs: HINT.byline,
    matches: named(HINT.byline),
    maxShare: 0.3,
    maxTotalShare: 0.4,
  },
  { name: 'controls', needs: HINT.control, matches: isControl, maxShare: 0.45, maxTotalShare: 0.6 },
  {
    name: 'small print',
    when: notManual,
    needs: HINT.smallPrint,
    matches: named(HINT.smallPrint),
    maxShare: 0.6,
    maxTotalShare: 0.7,
  },
  // It repeats the headings. In a manual it leads to other pages, and may be all that the page has.
  {
    name: 'table of contents',
    when: notManual,
    needs: HINT.contents,
    matches: named(HINT.contents, 100),
    maxShare: 0.2,
    maxTotalShare: 0.2,
  },
  // Signatures, post counts and badges come again with every post.
  {
    name: 'poster',
    when: (page) => page.isThread,
    needs: HINT.poster,
    matches: named(HINT.poster),
    maxShare: 0.3,
    maxTotalShare: 0.7,
  },
  // Some frameworks wrap the whole page in a form, and some forums each post.
  {
    name: 'form',
    needs: HINT.markup,
    matches: (box) => box.tag === 'form' && box.exhibits === 0,
    maxShare: 0.3,
    maxTotalShare: 0.4,
  },
  {
    name: 'field label',
    when: notManual,
    needs: HINT.markup,
    matches: isFieldLabel,
    maxShare: 0.3,
    maxTotalShare: 0.4,
  },
  { name: 'edit stamp', minText: MIN_STAMP, matches: isEditStamp, maxShare: 0.45 },
  {
    name: 'boilerplate heading',
    when: notManual,
    holds: HINT.heading,
    matches: hasBoilerplateHeading,
    maxShare: 0.4,
    maxTotalShare: 0.5,
  },
];

/** Links to other pages. They are the content of a listing, so these run last, and only take a small share. */
export const LINK_RULES: readonly Rule[] = [
  { name: 'cards', when: notManual, minLinks: MIN_CARDS, matches: isCardGrid, maxShare: 0.25, maxTotalShare: 0.25 },
  { name: 'teasers', when: notManual, minLinks: MIN_TEASERS, matches: isTeaserList, maxShare: 0.2, maxTotalShare: 0.2 },
  {
    name: 'link list',
    when: (page, scope) => !page.isManual && scope.linkText < scope.text * 0.4,
    minLinks: 2,
    matches: isLinkList,
    maxShare: 0.1,
    maxTotalShare: 0.1,
  },
];

/** Pages often hold a block twice: for phones and for wide screens, or to make a carousel endless. */
export function repeatRule(): Rule {
  const seen = new Set<number>();
  const matches: Test = (box) => {
    if (box.exhibits > 0 || !REPEATABLE.has(box.tag)) return false;
    // An author may well repeat a step in two lists. What a template repeats has a class.
    if (box.tag === 'li' && !box.element.className) return false;
    // A wrapper and its only child have the same text, and are one block.
    if (box.parent?.hash === box.hash) return false;
    const isRepeat = seen.has(box.hash);
    seen.add(box.hash);
    return isRepeat;
  };
  return { name: 'repeat', when: notManual, minText: MIN_REPEAT, matches, maxShare: 0.6 };
}

const isNamedControl = named(HINT.control, 100);

/** The buttons of tabs and accordions are the titles of their panels. */
function isControl(box: Box): boolean {
  if (!isNamedControl(box) || hasHint(box, HINT.panel) || hasHint(box.parent, HINT.panel)) return false;
  if (box.role === 'tab' || box.role === 'tablist' || box.element.hasAttribute('aria-controls')) return false;
  return !(box.parent && isHeading(box.parent));
}

/** Tabs that work without a script are made of labels, too. */
function isFieldLabel(box: Box): boolean {
  return box.tag === 'label' && !hasHint(box, HINT.panel) && !hasHint(box.parent, HINT.panel);
}

/** The "Last modified" line that a template puts after the text, in a block with a class of its own. */
function isEditStamp(box: Box): boolean {
  if (box.tag !== 'div' || box.text > MAX_STAMP || box.ownText === 0 || !box.element.className) return false;
  const isLast = box.parent?.children.findLast((sibling) => sibling.text > 0) === box;
  return isLast && EDIT_STAMP.test(textOf(box.element));
}

function hasBoilerplateHeading(box: Box): boolean {
  if (box.exhibits > 0 || isInline(box) || isHeading(box)) return false;
  let first: Box | undefined = box;
  for (let depth = 0; first && depth < MAX_HEADING_DEPTH; depth++) {
    first = first.children.find((child) => !child.droppedBy && child.text > 0);
    if (first && isHeading(first)) return first.text < MAX_HEADING && BOILERPLATE_HEADING.test(textOf(first.element));
  }
  return false;
}

/** A row of teasers, each with a picture, a link and few words. */
function isCardGrid(box: Box): boolean {
  if (box.images < MIN_CARDS || !CONTAINERS.has(box.tag)) return false;
  const children = keptChildren(box);
  const cards = children.filter((card) => card.images > 0 && card.text < MAX_CARD && card.linkText > card.text * 0.15);
  return cards.length >= MIN_CARDS && cards.length >= children.length * 0.7;
}

/** Under a heading of its own, only short blocks that each begin with a headline which is a link. It needs no word list. */
function isTeaserList(box: Box): boolean {
  if (box.headlines === 0 || box.exhibits > 0 || !CONTAINERS.has(box.tag)) return false;
  const [heading, ...teasers] = keptChildren(box);
  if (heading === undefined || !isHeading(heading) || teasers.length < MIN_TEASERS) return false;
  return teasers.every((teaser) => {
    const [headline] = keptChildren(teaser);
    return (
      teaser.text < MAX_CARD && headline !== undefined && isHeading(headline) && headline.linkText === headline.text
    );
  });
}

/** A list that an author wrote into the text has no class, and stays. */
function isLinkList(box: Box): boolean {
  if (box.linkText <= box.text * 0.7 || box.exhibits > 0) return false;
  return CONTAINERS.has(box.tag) && box.element.className !== undefined;
}
