import type { Element } from 'domhandler';
import { ancestry, type Box, findAll, isInline, measure, prune } from './box.ts';

const FURNITURE_TAGS = new Set(['nav', 'footer', 'aside', 'dialog']);
const FURNITURE_ROLES = new Set(['navigation', 'banner', 'contentinfo', 'search', 'dialog', 'alertdialog']);
const FURNITURE_WORDS = new Set(
  'nav navbar navigation navheader navfooter breadcrumb breadcrumbs footer sidebar cookie consent modal popup share related newsletter'.split(
    ' ',
  ),
);

export function selectContent(body: Element, _page: { url: string; title: string }): { page: Box; roots: Box[] } {
  const page = measure(body);
  const title = findAll(page, (box) => box.tag === 'h1' && box.text > 0)[0];
  const holdsTitle = ancestry(title);
  const half = (page.text - page.linkText) / 2;
  prune(page, (box) => {
    if (holdsTitle.has(box) || box.text - box.linkText > half || isInline(box)) return undefined;
    if (FURNITURE_TAGS.has(box.tag) || FURNITURE_ROLES.has(box.element.attribs.role ?? '')) return 'landmark';
    if (box.tag !== 'section' && box.words.some((word) => FURNITURE_WORDS.has(word))) return 'name';
    return undefined;
  });
  const main = findAll(page, (box) => box.text > 0 && (box.tag === 'main' || box.element.attribs.role === 'main'))[0];
  return { page, roots: [main ?? page] };
}
