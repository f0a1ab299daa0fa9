import { ancestry, type Box, findAll, textOf } from './box.ts';
import { HINT, hasHint } from './hints.ts';

/** What the rules know about the page as a whole. */
export interface PageContext {
  readonly url: string;
  readonly documentTitle: string;
  /** The H1 that names the page. */
  readonly title: Box | undefined;
  /** The element that the page marks as `main`. */
  readonly main: Box | undefined;
  /** The title, the main element and all that hold them. No rule drops these. */
  readonly spine: ReadonlySet<Box>;
  /** Documentation, where lists of links and repeated passages are content. */
  readonly isManual: boolean;
  /** A discussion, where what other pages call comments is the content. */
  readonly isThread: boolean;
  /** Something is for sale, so reviews are by customers and not the page's subject. */
  readonly isShop: boolean;
}

const MANUAL_URL = /\b(?:docs?|documentation|manual|reference|api)[./]/i;
const THREAD_URL =
  /\b(?:forums?|discussions?)[./]|\/(?:threads?|topic|comments|questions)\/|\b(?:showthread|viewtopic)\b/i;
const THREAD_TYPE = /DiscussionForumPosting|QAPage/;
const PRODUCT_TYPE = /\/Product$/;
const SHOP_URL = /\/(?:products?|p|dp|item)\//;
const BUY_LABEL = /add to (?:cart|bag|basket)|buy now/i;
const MAX_LABEL = 30;

interface Signs {
  main: Box | undefined;
  isThread: boolean;
  looksLikeManual: boolean;
  sells: boolean;
}

export function describePage(body: Box, url: string, documentTitle: string): PageContext {
  const signs: Signs = {
    main: undefined,
    isThread: THREAD_URL.test(url),
    looksLikeManual: MANUAL_URL.test(url),
    sells: SHOP_URL.test(url),
  };
  readSigns(body, signs);
  const { main, isThread, looksLikeManual, sells } = signs;

  const title = findTitle(body, documentTitle);
  const spine = new Set([...ancestry(title), ...ancestry(main)]);
  const isManual = looksLikeManual && !isThread;
  return { url, documentTitle, title, main, spine, isManual, isThread, isShop: sells && !isManual };
}

function readSigns(box: Box, signs: Signs): void {
  if (box.text === 0) return;
  if ((box.tag === 'main' || box.role === 'main') && box.text > (signs.main?.text ?? 0)) signs.main = box;
  signs.isThread ||= holdsPosts(box);
  signs.looksLikeManual ||= box.tag === 'pre' || hasHint(box, HINT.manual);
  signs.sells ||= hasItemType(box, PRODUCT_TYPE) || isBuyButton(box);
  for (const child of box.children) readSigns(child, signs);
}

function hasItemType(box: Box, type: RegExp): boolean {
  return hasHint(box, HINT.markup) && type.test(box.element.attribute('itemtype') ?? '');
}

function holdsPosts(box: Box): boolean {
  return box.prose > 0 && (hasHint(box, HINT.forum) || hasItemType(box, THREAD_TYPE));
}

export function holdsBuyButton(box: Box): boolean {
  return isBuyButton(box) || box.children.some(holdsBuyButton);
}

function isBuyButton(box: Box): boolean {
  return (box.tag === 'button' || box.tag === 'a') && box.text < MAX_LABEL && BUY_LABEL.test(textOf(box.element));
}

const wordsIn = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

const isInSiteHeader = (box: Box): boolean => !box.inSection && [...ancestry(box)].some(({ tag }) => tag === 'header');

/**
 * The H1 that shares most words with the document's title. A linked one is often the site's logo, so it loses a tie, and
 * in the site's header its words do not count: the title has the site's name too.
 */
function findTitle(body: Box, documentTitle: string): Box | undefined {
  const titleWords = new Set(wordsIn(documentTitle));
  let best: Box | undefined;
  let bestScore = -1;
  for (const heading of findAll(body, HINT.h1, (box) => box.text > 0)) {
    const shared = wordsIn(textOf(heading.element)).filter((word) => titleWords.has(word)).length;
    const isLinked = heading.linkText === heading.text;
    const score = (isLinked && isInSiteHeader(heading) ? 0 : shared) - (isLinked ? 0.5 : 0);
    if (score > bestScore) {
      best = heading;
      bestScore = score;
    }
  }
  return best;
}
