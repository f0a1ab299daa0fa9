// The tree of a page. It has domhandler's field names, so cheerio can select in it, but only three classes of node and no
// table for each element's attributes. That keeps V8's property caches fast and leaves little to collect.
// The fields of the common nodes are only declared: V8 would otherwise call a function that sets each to undefined first.
import type { html, Token } from 'parse5';
import type { Source } from './source.ts';

export type Node = Element | Text | RawText;

/** V8 takes `[]` for a list of numbers, and loops are slower once they have met two kinds of list. */
export function emptyList<Item>(): Item[] {
  const list = [{} as Item];
  list.pop();
  return list;
}

/** It is shared, so nothing may be added to it. */
const NO_CHILDREN = emptyList<Node>();

/** Its `data` is a text, a comment or a doctype, as `type` says. */
export class Text {
  declare readonly type: 'text' | 'comment' | 'directive';
  declare parent: Element | null;
  declare prev: Node | null;
  declare next: Node | null;
  declare data: string;

  constructor(type: Text['type'], data: string) {
    this.type = type;
    this.parent = null;
    this.prev = null;
    this.next = null;
    this.data = data;
  }
}

/** The text of a script or a style. It is half of many pages and seldom read, so it is decoded on first use. */
export class RawText {
  readonly type = 'text';
  parent: Element | null = null;
  prev: Node | null = null;
  next: Node | null = null;
  readonly #source: Source;
  readonly #start: number;
  readonly #end: number;
  #data: string | undefined;

  constructor(source: Source, start: number, end: number) {
    this.#source = source;
    this.#start = start;
    this.#end = end;
  }

  get data(): string {
    this.#data ??= this.#source.raw(this.#start, this.#end);
    return this.#data;
  }
}

/** With the type `root` it is the document, or the only child of a `template`, which holds that template's content. */
export class Element {
  declare readonly type: 'tag' | 'script' | 'style' | 'root';
  declare parent: Element | null;
  declare prev: Node | null;
  declare next: Node | null;
  declare children: Node[];
  declare readonly name: string;
  declare readonly namespace: html.NS;
  /** These two attributes are read of every element. */
  declare className: string | undefined;
  declare role: string | undefined;
  /** The list and its items may be shared with other elements. */
  declare attributes: Token.Attribute[];
  /**
   * Only of a document: its `input`, `label` and `template` elements and those with a role, some of which may have been
   * removed. A search for a rare kind of them looks here before it walks the tree.
   */
  declare index: Element[] | undefined;
  declare private table: Record<string, string> | undefined;

  constructor(type: Element['type'], name: string, namespace: html.NS, attributes: Token.Attribute[]) {
    let className: string | undefined;
    let role: string | undefined;
    for (let index = 0; index < attributes.length; index++) {
      const attribute = attributes[index] as Token.Attribute;
      if (attribute.name === 'class') className = attribute.value;
      else if (attribute.name === 'role') role = attribute.value;
    }
    this.type = type;
    this.parent = null;
    this.prev = null;
    this.next = null;
    this.children = NO_CHILDREN;
    this.name = name;
    this.namespace = namespace;
    this.className = className;
    this.role = role;
    this.attributes = attributes;
    this.index = undefined;
    this.table = undefined;
  }

  /** The attributes by name. The table is built on first use, so code that runs on every element uses `attribute`. */
  get attribs(): Record<string, string> {
    if (this.table === undefined) {
      this.table = Object.create(null) as Record<string, string>;
      for (const { name, value } of this.attributes) this.table[name] = value;
    }
    return this.table;
  }

  /** In SVG, `href` and `xlink:href` have one name, and the last counts. */
  attribute(name: string): string | undefined {
    const { attributes } = this;
    for (let index = attributes.length - 1; index >= 0; index--) {
      const attribute = attributes[index] as Token.Attribute;
      if (attribute.name === name) return attribute.value;
    }
    return undefined;
  }

  hasAttribute(name: string): boolean {
    return this.attribute(name) !== undefined;
  }

  /** Adds those that it lacks, as a second `html` or `body` tag does. */
  adoptAttributes(attributes: Token.Attribute[]): void {
    const table = this.attribs;
    const lacking = attributes.filter(({ name }) => table[name] === undefined);
    for (const attribute of lacking) {
      table[attribute.name] = attribute.value;
      // An empty list is shared with other elements.
      if (this.attributes.length === 0) this.attributes = [attribute];
      else this.attributes.push(attribute);
    }
    this.className = table.class;
    this.role = table.role;
  }

  append(child: Node): void {
    const { children } = this;
    child.parent = this;
    if (children.length === 0) {
      // Most elements have one child, and a first `push` would make room for seventeen.
      this.children = [child];
      return;
    }
    const last = children[children.length - 1] as Node;
    last.next = child;
    child.prev = last;
    children.push(child);
  }
}

export const XHTML = 'http://www.w3.org/1999/xhtml' as html.NS;

export function isElement(node: Node | null | undefined): node is Element {
  const type = node?.type;
  return type === 'tag' || type === 'script' || type === 'style';
}

export function isText(node: Node): node is (Text & { type: 'text' }) | RawText {
  return node.type === 'text';
}
