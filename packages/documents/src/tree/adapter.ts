import { html, type Token, type TreeAdapter, type TreeAdapterTypeMap } from 'parse5';
import { Element, isElement, isText, type Node, Text, XHTML } from './nodes.ts';

export type TreeMap = TreeAdapterTypeMap<Node, Element, Node, Element, Element, Element, Text, Text, Element, Text>;

/** Of the document that is being parsed. Parsing is synchronous, so there is only one. */
let documentMode = html.DOCUMENT_MODE.NO_QUIRKS;
let index: Element[] = [];

/** Gives the document that `parse` builds, with the elements that belong in its `index`. */
export function withIndex(parse: () => Element): { document: Element; index: Element[] } {
  try {
    return { document: parse(), index };
  } finally {
    index = [];
  }
}

function createElement(name: string, namespace: html.NS, attributes: Token.Attribute[]): Element {
  const element = new Element(name === 'script' || name === 'style' ? name : 'tag', name, namespace, attributes);
  if (name === 'input' || name === 'label' || name === 'template' || element.role !== undefined) index.push(element);
  return element;
}

function createRoot(): Element {
  return new Element('root', '', XHTML, []);
}

/** Searches from the end, where the parser works. */
function insertBefore(parent: Element, node: Node, reference: Node): void {
  parent.children.splice(parent.children.lastIndexOf(reference), 0, node);
  node.parent = parent;
  node.prev = reference.prev;
  node.next = reference;
  if (node.prev) node.prev.next = node;
  reference.prev = node;
}

function detachNode(node: Node): void {
  const { parent, prev, next } = node;
  if (parent === null) return;
  if (prev === null) parent.children.shift();
  else parent.children.splice(parent.children.lastIndexOf(node), 1);
  if (prev) prev.next = next;
  if (next) next.prev = prev;
  node.parent = null;
  node.prev = null;
  node.next = null;
}

/** How parse5 builds the tree of nodes.ts. It keeps no source locations, and nothing of a doctype but its name. */
export const adapter: TreeAdapter<TreeMap> = {
  createDocument(): Element {
    documentMode = html.DOCUMENT_MODE.NO_QUIRKS;
    return createRoot();
  },
  createDocumentFragment: createRoot,
  createElement,
  createCommentNode: (data) => new Text('comment', data),
  createTextNode: (data) => new Text('text', data),

  appendChild: (parent, node) => parent.append(node),
  insertBefore,
  detachNode,
  insertText(parent, data): void {
    const { children } = parent;
    const last = children.length > 0 ? children[children.length - 1] : undefined;
    if (last instanceof Text && last.type === 'text') last.data += data;
    else parent.append(new Text('text', data));
  },
  insertTextBefore(parent, data, reference): void {
    if (reference.prev instanceof Text && reference.prev.type === 'text') reference.prev.data += data;
    else insertBefore(parent, new Text('text', data), reference);
  },
  adoptAttributes: (element, attributes) => element.adoptAttributes(attributes),
  setTemplateContent: (template, content) => template.append(content),
  getTemplateContent: (template) => template.children[0] as Element,
  setDocumentType: (document, name) => document.append(new Text('directive', name)),
  setDocumentMode(_document, mode): void {
    documentMode = mode;
  },
  getDocumentMode: () => documentMode,

  getFirstChild: (parent) => parent.children[0] ?? null,
  getChildNodes: (parent) => parent.children,
  getParentNode: (node) => node.parent,
  getAttrList: (element) => element.attributes,
  getTagName: (element) => element.name,
  getNamespaceURI: (element) => element.namespace,
  getTextNodeContent: (text) => text.data,
  getCommentNodeContent: (comment) => comment.data,
  getDocumentTypeNodeName: (doctype) => doctype.data,
  getDocumentTypeNodePublicId: () => '',
  getDocumentTypeNodeSystemId: () => '',

  isElementNode: isElement,
  isTextNode: (node): node is Text => isText(node),
  isCommentNode: (node): node is Text => node.type === 'comment',
  isDocumentTypeNode: (node): node is Text => node.type === 'directive',

  getNodeSourceCodeLocation: () => undefined,
  setNodeSourceCodeLocation(): void {},
  updateNodeSourceCodeLocation(): void {},
};
