// Text such as "3 hours ago", which changes while the page stays the same.
import { BLOCKS, leadingText, shownText } from '../tree/dom.ts';
import { type Element, isElement, type Text } from '../tree/nodes.ts';
import { type AgePhrases, agePhrasesIn, commonPhrasesOf, holdsAge } from './age-phrases.ts';
import { isPlainText, type Substitute, textNodesOf } from './substitutes.ts';

const AGE = '(age)';
/** A longer text is more than a time, or than a line such as "Posted 3 hours ago by Ann". */
const MAX_TIME_LENGTH = 40;
const MAX_LINE_LENGTH = 80;
/** The same line with its indentation. */
const MAX_WRITTEN_LENGTH = 200;
const SENTENCE_END = /[.!?。！？…]$/;
const TIME_ATTRIBUTE = /^(?:datetime|title|data-.*(?:time|date|stamp|utc|epoch).*)$/;
/** A date, or seconds or milliseconds since 1970. */
const INSTANT = /^(?:(\d{4})-\d\d-\d\d|[12]\d{9}(?:\d{3})?$)/;
const YEAR = /\d{4}/;
const TIME_CLASS = /\b(?:(?:time|date)(?:ago|stamp|time)?|ago|age)\b|_(?:time|date)/;
const VERBATIM = new Set(['pre', 'code', 'script', 'style', 'svg']);

/** The ages under `roots`. One in a sentence is the author's, and is not among them unless it is marked as a time. */
export function findAges(roots: Element[], lang: string | undefined): Substitute[] {
  const ages: Substitute[] = [];
  const phrases = agePhrasesIn(lang);
  for (const root of roots) addAges(root, phrases, ages);
  return ages;
}

function addAges(element: Element, phrases: AgePhrases, ages: Substitute[]): void {
  if (VERBATIM.has(element.name) || addMarkedTime(element, phrases, ages)) return;
  for (const child of element.children) {
    if (isElement(child)) addAges(child, phrases, ages);
    else if (isPlainText(child) && isAgeInShortLine(child, phrases)) {
      ages.push([child, child.data.replace(phrases.pattern, AGE)]);
    }
  }
}

function isAgeInShortLine({ data, parent }: Text, phrases: AgePhrases): boolean {
  if (data.length > MAX_WRITTEN_LENGTH || !holdsAge(data, phrases)) return false;
  let block = parent;
  while (block && !BLOCKS.has(block.name)) block = block.parent;
  const line = block ? leadingText(block) : data;
  return line.length <= MAX_LINE_LENGTH && !SENTENCE_END.test(line);
}

/** True if the markup says that `element` is a time. The instant in its attributes then stands for any wording. */
function addMarkedTime(element: Element, phrases: AgePhrases, ages: Substitute[]): boolean {
  const { name, className } = element;
  const instant = instantOf(element);
  const isTimeTag = name === 'time' || (instant !== undefined && element.attribute('datetime') === instant);
  if (!isTimeTag && instant === undefined && (className === undefined || !TIME_CLASS.test(className))) return false;
  // On these two, `datetime` tells when their text was edited.
  if (name === 'ins' || name === 'del') return false;
  const start = leadingText(element);
  if (start.length > MAX_TIME_LENGTH || start.endsWith('…')) return false;
  const text = shownText(element);
  const year = instant && INSTANT.exec(instant)?.[1];
  // A written date does not age, and an edit of it is a change.
  if (year && text.includes(year)) return true;
  let stable = isTimeTag ? instant : undefined;
  // Any other element may be a product with its date in `title`, so only the wording can tell.
  if (stable === undefined) {
    if (YEAR.test(text) && !holdsAge(text, phrases)) return false;
    const known = holdsAge(text, phrases) ? phrases : commonPhrasesOf(text);
    if (known === undefined) return false;
    stable = `${text.replace(known.pattern, AGE)}${instant ?? ''}`;
  }
  for (const [index, node] of textNodesOf(element).entries()) ages.push([node, index === 0 ? stable : '']);
  return true;
}

function instantOf({ attributes }: Element): string | undefined {
  // A value is decoded on first use, so the name is tested first. Most names are these two.
  for (const attribute of attributes) {
    const { name } = attribute;
    if (name === 'class' || name === 'href') continue;
    if (TIME_ATTRIBUTE.test(name) && INSTANT.test(attribute.value)) return attribute.value;
  }
  return undefined;
}
