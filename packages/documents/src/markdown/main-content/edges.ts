// What a template leaves at the start and the end of the content. Only the Markdown loses these.
import { type Element, isElement, isText } from '../../tree/nodes.ts';
import { type Box, isHeading, isUnread, keptChildren, textOf } from './box.ts';
import type { Choice } from './select.ts';

const MAX_NAME = 120;
const WORD = /[\p{L}\p{N}]+/gu;

/** A label above the first heading that only repeats the page's name in its URL or title, such as a wiki's `tools:saw`. */
export function strayName({ boxes, page }: Choice): Box | undefined {
  const [label, next] = firstParts(boxes.filter((box) => box.text > 0));
  if (!label || !next || label.tag !== 'div' || !label.element.className || label.text > MAX_NAME) return undefined;
  if (label.images > 0 || label.exhibits > 0 || opensWithHeading(label) || !opensWithHeading(next)) return undefined;
  const name = textOf(label.element).trim();
  if (/\s/.test(name)) return undefined;
  const known = new Set(`${page.url} ${page.documentTitle}`.toLowerCase().match(WORD));
  return name
    .toLowerCase()
    .match(WORD)
    ?.every((word) => known.has(word))
    ? label
    : undefined;
}

/** Goes down through wrappers to the first boxes that stand side by side. */
function firstParts(boxes: Box[]): Box[] {
  const [only] = boxes;
  return only && boxes.length === 1 && only.ownText === 0 ? firstParts(keptChildren(only)) : boxes;
}

function opensWithHeading(box: Box): boolean {
  if (isHeading(box)) return true;
  const [first] = keptChildren(box);
  return box.ownText === 0 && first !== undefined && opensWithHeading(first);
}

/** The `hr` elements that have no content before them, or none after. They parted the content from what is gone now. */
export function rulesAtEdges(roots: Element[]): Element[] {
  const rules: Element[] = [];
  roots.some((root) => meetsContent(root, false, rules));
  roots.findLast((root) => meetsContent(root, true, rules));
  return rules;
}

/** Collects the rules in `parent` up to its first content, or back from its end. False if it has no content. */
function meetsContent({ children }: Element, fromEnd: boolean, rules: Element[]): boolean {
  for (let step = 0; step < children.length; step++) {
    const node = children[fromEnd ? children.length - 1 - step : step];
    if (node && isText(node) && node.data.trim() !== '') return true;
    if (!isElement(node) || isUnread(node)) continue;
    if (node.name === 'hr') rules.push(node);
    else if (node.name === 'img' || meetsContent(node, fromEnd, rules)) return true;
  }
  return false;
}
