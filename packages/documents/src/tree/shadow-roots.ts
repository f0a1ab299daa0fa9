import { setChildren } from './dom.ts';
import { type Element, isElement, type Node } from './nodes.ts';

/** Puts each declarative shadow root in its host, with its slots filled, as a browser shows it. */
export function placeShadowRoots(parent: Element, depthLeft: number): void {
  if (depthLeft === 0) return;
  const template = parent.children.find(isShadowRoot);
  const content = template?.children[0];
  if (content !== undefined && 'children' in content) {
    const bySlot = new Map<string, Node[]>();
    for (const child of parent.children) {
      if (child === template) continue;
      const name = (isElement(child) && child.attribute('slot')) || '';
      const assigned = bySlot.get(name) ?? [];
      assigned.push(child);
      bySlot.set(name, assigned);
    }
    fillSlots(content, bySlot);
    setChildren(parent, content.children);
  }
  for (const child of parent.children) {
    // Slots can nest a tree deeper than its markup, and deeper than the walks over it allow.
    if (isElement(child) && depthLeft === 1) setChildren(child, []);
    else if (isElement(child)) placeShadowRoots(child, depthLeft - 1);
  }
}

export function isShadowRoot(node: Node): node is Element {
  return isElement(node) && node.name === 'template' && /^(open|closed)$/i.test(node.attribute('shadowrootmode') ?? '');
}

/** The first slot of a name gets the nodes. A slot that gets none keeps its own children. */
function fillSlots(parent: Element, bySlot: Map<string, Node[]>): void {
  for (const child of parent.children) {
    if (!isElement(child) || child.name === 'template') continue;
    const name = child.attribute('name') ?? '';
    const assigned = child.name === 'slot' ? bySlot.get(name) : undefined;
    if (assigned === undefined) {
      fillSlots(child, bySlot);
    } else {
      setChildren(child, assigned);
      bySlot.delete(name);
    }
  }
}
