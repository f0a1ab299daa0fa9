import type { Token } from 'parse5';
import { emptyList } from './nodes.ts';

/** Up to here, an attribute is compared with each one before it. */
const MAX_COMPARED_ATTRIBUTES = 32;

export const NO_ATTRIBUTES = emptyList<Token.Attribute>();

/** Collects the attributes of one tag after another. */
export class AttributeList {
  readonly #items = emptyList<Token.Attribute>();
  #count = 0;

  add(attribute: Token.Attribute): void {
    this.#items[this.#count++] = attribute;
  }

  /** Those that were added since the last call, in a list without room to spare. */
  take(): Token.Attribute[] {
    const count = this.#count;
    this.#count = 0;
    if (count === 0) return NO_ATTRIBUTES;
    if (count === 1) return [this.#items[0] as Token.Attribute];
    const attributes = this.#items.slice(0, count);
    return mayRepeat(attributes) ? withoutRepeats(attributes) : attributes;
  }
}

function mayRepeat(attributes: Token.Attribute[]): boolean {
  if (attributes.length > MAX_COMPARED_ATTRIBUTES) return true;
  for (let index = 1; index < attributes.length; index++) {
    for (let other = 0; other < index; other++) if (attributes[other]?.name === attributes[index]?.name) return true;
  }
  return false;
}

/** The first of a name counts. */
function withoutRepeats(attributes: Token.Attribute[]): Token.Attribute[] {
  const byName = new Map<string, Token.Attribute>();
  for (const attribute of attributes) if (!byName.has(attribute.name)) byName.set(attribute.name, attribute);
  return [...byName.values()];
}
