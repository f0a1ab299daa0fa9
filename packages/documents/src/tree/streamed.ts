import { removeAll, setChildren } from './dom.ts';
import { type Element, isElement, type Node } from './nodes.ts';

/**
 * React streams a late part of a page as `<div hidden id="S:1">`, and a script then moves it to its placeholder. That
 * is `<template id="P:1">`, or `<template id="B:1">` with the fallback that follows it up to the comment `/$`.
 */
const PLACEHOLDER_ID = /[BP](:[0-9a-f]+)$/;
const SEGMENT_ID = /S:[0-9a-f]+$/;

type Segments = Map<string, Element>;

/** Does what the page's script would. A part whose place is deeper than `maxDepth` is left where it is. */
export function placeStreamedContent(document: Element, maxDepth: number): void {
  const segments: Segments = new Map();
  collectSegments(document, segments);
  if (segments.size === 0) return;
  const all = [...segments.values()];
  fillPlaceholders(document, segments, maxDepth);
  removeAll(all.filter((segment) => segment.children.length === 0));
}

function collectSegments(parent: Element, segments: Segments): void {
  for (const child of parent.children) {
    if (!isElement(child)) continue;
    const id = child.attribute('id');
    if (id !== undefined && SEGMENT_ID.test(id)) segments.set(id, child);
    else collectSegments(child, segments);
  }
}

function fillPlaceholders(parent: Element, segments: Segments, depthLeft: number): void {
  if (depthLeft === 0) return;
  if (parent.children.some((child) => segmentFor(child, segments))) {
    setChildren(parent, withSegments(parent.children, segments));
  }
  for (const child of parent.children) {
    if (isElement(child) && !segments.has(child.attribute('id') ?? ''))
      fillPlaceholders(child, segments, depthLeft - 1);
  }
}

function withSegments(children: Node[], segments: Segments): Node[] {
  const placed: Node[] = [];
  // A stack, since a segment may hold placeholders of its own.
  const waiting = [...children].reverse();
  while (waiting.length > 0) {
    const node = waiting.pop() as Node;
    const segment = segmentFor(node, segments);
    if (segment === undefined) {
      placed.push(node);
      continue;
    }
    // Where a minifier has removed the comments, nothing says where the fallback ends.
    const isMarked = node.prev?.type === 'comment' && node.prev.data === '$?';
    if (isMarked) dropFallback(waiting);
    segments.delete(segment.attribute('id') ?? '');
    for (const child of segment.children.reverse()) waiting.push(child);
    segment.children = [];
  }
  return placed;
}

export function isPlaceholder(element: Element): boolean {
  return element.name === 'template' && PLACEHOLDER_ID.test(element.attribute('id') ?? '');
}

function segmentFor(node: Node, segments: Segments): Element | undefined {
  if (!isElement(node) || !isPlaceholder(node)) return undefined;
  return segments.get((node.attribute('id') ?? '').replace(PLACEHOLDER_ID, 'S$1'));
}

function dropFallback(waiting: Node[]): void {
  let openBoundaries = 1;
  while (openBoundaries > 0 && waiting.length > 0) {
    const node = waiting.pop();
    if (node?.type !== 'comment') continue;
    if (node.data === '/$') openBoundaries--;
    else if (node.data.startsWith('$')) openBoundaries++;
  }
}
