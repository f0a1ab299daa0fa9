import { type Element, isElement, isText, type Node } from '../tree/nodes.ts';

/** CommonMark's list numbers have at most nine digits. */
const MAX_NUMBER = 999_999_999;

export interface Item {
  /** Missing for what stands before the first item. */
  marker: string | undefined;
  nodes: Node[];
}

/** A list's items. What stands between two, such as a list that is nested without an `li`, joins the one before. */
export function itemsOf(list: Element): Item[] {
  if (list.name === 'dl') return definitionsOf(list);
  const children = unwrapped(list, 'li');
  const step = list.attribute('reversed') === undefined ? 1 : -1;
  let number =
    integer(list.attribute('start')) ?? (step === 1 ? 1 : children.filter((node) => isNamed(node, 'li')).length);
  const items: Item[] = [{ marker: undefined, nodes: [] }];
  for (const node of children) {
    if (isElement(node) && node.name === 'li') {
      number = integer(node.attribute('value')) ?? number;
      const isNumbered = list.name === 'ol' && number >= 0 && number <= MAX_NUMBER;
      items.push({ marker: isNumbered ? `${number}. ` : '- ', nodes: [] });
      number += step;
    }
    items.at(-1)?.nodes.push(node);
  }
  return items;
}

/** CommonMark has no definition lists. An item for each term shows as well where its definition ends. */
function definitionsOf(list: Element): Item[] {
  const items: Item[] = [{ marker: undefined, nodes: [] }];
  let followsTerm = false;
  for (const node of unwrapped(list, 'dt')) {
    if (isText(node) && node.data.trim() === '') continue;
    const isTerm = isNamed(node, 'dt');
    if (isTerm && !followsTerm) items.push({ marker: '- ', nodes: [] });
    followsTerm = isTerm;
    items.at(-1)?.nodes.push(node);
  }
  return items;
}

/** The list's children, with those of a plain `div` round its items in that `div`'s place. */
function unwrapped(list: Element, itemName: string): Node[] {
  const isWrapper = (node: Node): node is Element =>
    isElement(node) &&
    node.name === 'div' &&
    !node.hasAttribute('hidden') &&
    node.children.some((child) => isNamed(child, itemName));
  const { children } = list;
  return children.some(isWrapper) ? children.flatMap((node) => (isWrapper(node) ? node.children : node)) : children;
}

function isNamed(node: Node, name: string): boolean {
  return isElement(node) && node.name === name;
}

function integer(attribute: string | undefined): number | undefined {
  if (attribute === undefined) return undefined;
  const number = Number.parseInt(attribute, 10);
  return Number.isNaN(number) ? undefined : number;
}
