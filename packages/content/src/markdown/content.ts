import type { CheerioAPI } from 'cheerio';

export type TreeNode = ReturnType<CheerioAPI['root']>[number]['children'][number];
export type TreeElement = Extract<TreeNode, { attribs: unknown }>;

const UNREAD = new Set(
  'script style template svg canvas iframe object embed select textarea button dialog nav head title'.split(' '),
);
const FURNITURE_ROLES = new Set(['navigation', 'banner', 'contentinfo', 'search']);
const FURNITURE = new Set(['header', 'footer', 'aside']);

export function isElement(node: TreeNode): node is TreeElement {
  return 'attribs' in node;
}

/** The page's `main`, or its only `article`, or else its body. */
export function mainContent($: CheerioAPI): TreeElement | undefined {
  const root = $.root();
  const main = root.find('main, [role=main]').not('[hidden]').toArray()[0];
  if (main && /\S/.test($(main).text())) return main;
  const articles = root.find('article').toArray();
  return articles.length === 1 ? articles[0] : root.find('body').toArray()[0];
}

/** The children of `parent` that a reader would call content. */
export function contentOf(parent: TreeElement): TreeNode[] {
  return parent.children.filter((node) => (isElement(node) ? isContent(node) : node.nodeType === 3));
}

function isContent(element: TreeElement): boolean {
  const { name, attribs } = element;
  if (UNREAD.has(name) || FURNITURE_ROLES.has(attribs.role ?? '')) return false;
  if (attribs.hidden !== undefined || attribs['aria-hidden'] === 'true') return false;
  // A header inside an article holds its heading; one outside belongs to the site.
  return !FURNITURE.has(name) || isInsideContent(element);
}

function isInsideContent(element: TreeElement): boolean {
  for (let above = element.parent; above && isElement(above); above = above.parent) {
    if (['main', 'article', 'section'].includes(above.name) || above.attribs.role === 'main') return true;
  }
  return false;
}

/** Text with its white space, as `pre` shows it. */
export function verbatimText(node: TreeNode): string {
  if (!isElement(node)) return 'data' in node ? node.data : '';
  if (node.name === 'br') return '\n';
  const text = contentOf(node).map(verbatimText).join('');
  return node.name === 'div' && !text.endsWith('\n') ? `${text}\n` : text;
}
