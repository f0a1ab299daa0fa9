import { type Element, isElement } from '../../tree/nodes.ts';
import { type Controls, controlsIn } from '../controls.ts';
import type { Box } from './box.ts';
import { type Choice, selectContent } from './select.ts';

/** What these rules drop is not text to keep, but its buttons and links belong to the page. */
const RULES_FOR_CONTROLS = new Set(['controls', 'form', 'call to action', 'link list']);

/** The elements that hold a page's main content, in document order, and its controls. Removes the boilerplate inside them. */
export function mainContent(
  document: Element,
  page: { url: string; title: string },
): (Controls & { roots: Element[]; context: Choice }) | undefined {
  const html = childNamed(document, 'html');
  const body = html && (childNamed(html, 'body') ?? html);
  if (!body) return undefined;
  const choice = selectContent(body, page.url, page.title);
  const { boxes, scope } = choice;
  const roots = boxes.map(({ element }) => element);
  const scopes = [scope.element];
  const contents = scope.element === body ? roots : scopes;
  const controls = controlsIn({ scopes, contents, skipped: boilerplateIn(scope, new Set()) });
  for (const box of boxes) removeDropped(box);
  return { roots, ...controls, context: choice };
}

function boilerplateIn(box: Box, found: Set<Element>): Set<Element> {
  for (const child of box.children) {
    if (child.droppedBy && !RULES_FOR_CONTROLS.has(child.droppedBy)) found.add(child.element);
    else boilerplateIn(child, found);
  }
  return found;
}

function childNamed(parent: Element, name: string): Element | undefined {
  return parent.children.find((node): node is Element => isElement(node) && node.name === name);
}

/** Rebuilds each list of children once, because removing them one by one takes quadratic time. */
function removeDropped(box: Box): void {
  const dropped: Element[] = [];
  for (const child of box.children) {
    if (child.droppedBy) dropped.push(child.element);
    else removeDropped(child);
  }
  if (dropped.length === 0) return;
  const gone = new Set<unknown>(dropped);
  const kept = box.element.children.filter((node) => !gone.has(node));
  kept.forEach((node, index) => {
    node.prev = kept[index - 1] ?? null;
    node.next = kept[index + 1] ?? null;
  });
  box.element.children = kept;
}
