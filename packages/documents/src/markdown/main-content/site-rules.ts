import { type Box, findAll, isHeading, setOf } from './box.ts';
import { isHidden } from './hidden.ts';
import { HINT, hasHint } from './hints.ts';
import { holdsBuyButton, type PageContext } from './page.ts';
import { named, type Rule } from './rule.ts';

const LANDMARK_ROLES = setOf('navigation banner contentinfo search menu menubar toolbar tooltip');
/** Less prose than this beside the comments is an opening post or a link, not an article. */
const MIN_ARTICLE_PROSE = 1000;
const MAX_NOTICE_PROSE = 600;
const MAX_MOTTO = 100;

const isNamedConsent = named(HINT.consent);
const isNamedFooter = named(HINT.footer);
const isNamedMenu = named(HINT.navigation);
const isNamedSidebar = named(HINT.sidebar);

/** What a site puts round every page. These run on the whole body, in this order, the surest first. */
export const SITE_RULES: readonly Rule[] = [
  // A consent dialog can be much longer than the page under it.
  { name: 'dialog', needs: HINT.markup, matches: isDialog, maxShare: 0.99 },
  { name: 'consent', needs: HINT.consent, matches: isConsentNotice, maxShare: 0.9 },
  { name: 'landmark', needs: HINT.markup, matches: isLandmark, maxShare: 0.9 },
  // A header inside an article holds its heading; one outside belongs to the site.
  { name: 'site header', needs: HINT.markup, matches: (box) => box.tag === 'header' && !box.inSection, maxShare: 0.9 },
  { name: 'aside', needs: HINT.markup, matches: isAside, maxShare: 0.9 },
  // Some pages hide everything until a script has run, so a large hidden part stays.
  { name: 'hidden', needs: HINT.hiding, matches: isHidden, maxShare: 0.5, cutsSentences: true },
  // "Please enable JavaScript". A large one is the page itself, as served to crawlers.
  { name: 'noscript', needs: HINT.markup, matches: (box) => box.tag === 'noscript' && box.text > 0, maxShare: 0.5 },
  // Previous and next links are often laid out as a table, which `named` would keep.
  { name: 'breadcrumbs', needs: HINT.breadcrumbs, matches: (box) => hasHint(box, HINT.breadcrumbs), maxShare: 0.9 },
  { name: 'footer', needs: HINT.footer, matches: isNamedFooter, maxShare: 0.45 },
  // With the content marked, a footer cannot be its wrapper, however short the content is.
  {
    name: 'long footer',
    when: (page) => page.main !== undefined,
    needs: HINT.footer,
    matches: isFooterOutsideContent,
    maxShare: 0.99,
  },
  { name: 'sidebar', needs: HINT.sidebar, matches: isSidebar, maxShare: 0.45 },
  { name: 'overlay', needs: HINT.overlay, matches: named(HINT.overlay), maxShare: 0.45 },
  {
    name: 'comments',
    when: hasArticle,
    needs: HINT.comments,
    matches: (box) => hasHint(box, HINT.comments),
    maxShare: 0.99,
  },
  // A review that offers its product is the site's own text.
  {
    name: 'reviews',
    when: (page) => page.isShop,
    needs: HINT.reviews,
    matches: (box) => hasHint(box, HINT.reviews) && !holdsBuyButton(box),
    maxShare: 0.99,
  },
  // A section that a menu scrolls to may be named after the menu, but is made of sentences.
  {
    name: 'menu',
    needs: HINT.navigation,
    matches: (box) => isNamedMenu(box) && box.prose < box.text * 0.3,
    maxShare: 0.45,
  },
  { name: 'masthead', holds: HINT.navigation, matches: isMasthead, maxShare: 0.45 },
];

function isDialog(box: Box): boolean {
  return box.tag === 'dialog' || box.role === 'dialog' || box.role === 'alertdialog';
}

/** A long text about cookies among the content is a policy or a recipe. */
function isConsentNotice(box: Box): boolean {
  return isNamedConsent(box) && !(box.inSection && box.prose > MAX_NOTICE_PROSE);
}

function isLandmark(box: Box): boolean {
  if (box.tag === 'footer') return box.parent?.tag !== 'blockquote' && !hasHint(box, HINT.note);
  return box.tag === 'nav' || LANDMARK_ROLES.has(box.role);
}

function isFooterOutsideContent(box: Box): boolean {
  return isNamedFooter(box) && !box.inSection;
}

function isAside(box: Box): boolean {
  return (box.tag === 'aside' || box.role === 'complementary') && !isRemark(box);
}

/** The parts of a sidebar that has stayed, such as its `sidebar-title`, stay with it. */
function isSidebar(box: Box): boolean {
  return isNamedSidebar(box) && !isRemark(box) && !(box.parent?.tag === 'aside' && isRemark(box.parent));
}

/** An admonition, a footnote, or an example or remark that stands between the paragraphs of a section. */
function isRemark(box: Box): boolean {
  if (hasHint(box, HINT.note) || box.role === 'note') return true;
  return box.parent?.tag === 'section' && (box.exhibits > 0 || box.prose > box.linkText);
}

/** What is left of a site's header without a `header` tag, once its menu is gone: the logo and a motto. */
function isMasthead(box: Box): boolean {
  if (box.images === 0 || box.prose > 0 || box.text > MAX_MOTTO) return false;
  return box.children.some((child) => child.droppedBy === 'menu') && findAll(box, HINT.heading, isHeading).length === 0;
}

/** False if the comments are the content. On a page of questions and answers they are only remarks on those. */
function hasArticle(page: PageContext, body: Box): boolean {
  const comments = findAll(body, HINT.comments, (box) => !page.spine.has(box));
  const prose = comments.reduce((sum, box) => sum + box.prose, 0);
  if (page.isThread) return prose <= body.prose * 0.4;
  return body.prose - prose >= MIN_ARTICLE_PROSE || prose <= body.prose * 0.6;
}
