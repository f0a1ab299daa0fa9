import { type AllSettings, messageOf, printable, UsageError } from '@trawl/core';
import { shownText } from '../tree/dom.ts';
import { find, findOne } from '../tree/find.ts';
import type { Element } from '../tree/nodes.ts';
import { type Data, MAX_DATA_LENGTH, tooMuchData } from './json.ts';

export interface Field {
  name: string;
  selector: string;
  attribute?: string;
  all: boolean;
}

/** It holds no quote or bracket, so an `@` inside `[href="a@b"]` or `:contains(a@b)` never starts it. */
const ATTRIBUTE_SUFFIX = /(?<!\\)@([^\s@"'()[\]]*)$/;
const POSITION = /(?<!\\):(?:(?:first|last|even|odd)(?![\w-])|(?:eq|nth|gt|lt)\([^)]*\))/g;
/** With `--items`, the item itself. */
const SCOPE = ':scope';

type Selectors = Pick<
  AllSettings,
  'extract' | 'items' | 'markdown' | 'content' | 'strip' | 'audit' | 'refresh' | 'baseline'
>;

/** Refuses a bad `--extract`, `--items`, `--content` or `--strip` before the crawl starts. */
export async function checkSelectors(settings: Selectors): Promise<void> {
  const { extract, items, content, strip } = settings;
  // The last three compare pages by a hash of their main text.
  const readsMainText = Boolean(settings.markdown || settings.audit || settings.refresh || settings.baseline);
  const sample = (await import('../tree/parse.ts')).parseTree(Buffer.from('<p>'));
  const names = new Set<string>();
  for (const spec of extract) {
    const { name, selector } = parseField(spec);
    if (names.has(name))
      throw refusal('--extract', spec, `the name "${name}" is used twice`, 'Give each one its own name.');
    if (selector === SCOPE && items === null) {
      throw refusal('--extract', spec, 'it reads the item itself', 'Add --items, or write it like image=img@src.');
    }
    names.add(name);
    checkSelector(sample, selector, '--extract', spec);
  }
  if (items !== null) {
    checkSelector(sample, items, '--items', items);
    if (extract.length === 0) throw refusal('--items', items, 'no field is named', 'Add one, like --extract name=h2.');
  }
  const checkPart = (flag: string, selector: string): void => {
    checkSelector(sample, selector, flag, selector);
    if (!readsMainText) throw refusal(flag, selector, 'it shapes the Markdown, which is off', 'Add --markdown.');
  };
  if (content !== null) checkPart('--content', content);
  for (const selector of strip) checkPart('--strip', selector);
}

function checkSelector(sample: Element, selector: string, flag: string, given: string): void {
  try {
    if (/[>+~]$/.test(selector)) throw new Error('it ends in a combinator');
    find(sample, selector);
    // What follows a position is compiled only if something matched before it.
    find(sample, selector.replace(POSITION, ':not(html)'));
  } catch (error) {
    throw refusal(flag, given, `the selector is not valid: ${messageOf(error).trim()}`, 'Write a CSS selector.');
  }
}

function parseField(spec: string): Field {
  const [, name, list, rest = ''] = /^\s*([^\s=[\]]+)(\[\])?\s*=(.*)$/s.exec(spec) ?? [];
  const suffix = ATTRIBUTE_SUFFIX.exec(rest.trim());
  const selector = rest.trim().slice(0, suffix?.index).trim();
  if (name === undefined || rest.trim() === '' || suffix?.[1] === '') {
    throw refusal(
      '--extract',
      spec,
      'it is not NAME=SELECTOR',
      'Write it like title=h1, image=img@src or tags[]=.tag.',
    );
  }
  return { name, selector: selector || SCOPE, attribute: suffix?.[1], all: list !== undefined };
}

function refusal(flag: string, given: string, why: string, advice: string): UsageError {
  return new UsageError(printable(`Cannot use ${flag} "${given}" (${why}). ${advice}`), { field: flag.slice(2) });
}

/** The fields of the page, or with `items`, the fields of each match of that selector. */
export function extract(document: Element, specs: string[], items: string | null): Data {
  const fields = specs.map(parseField);
  let length = 0;

  function read(scope: Element, field: Field): string | string[] | null {
    const values: string[] = [];
    for (const element of matchesOf(field, document, scope)) {
      const value = fieldValue(element, field);
      if (value === undefined) continue;
      // Counted on the way, because nested matches repeat their text.
      length += value.length;
      if (length > MAX_DATA_LENGTH) throw tooMuchData();
      if (!field.all) return value;
      values.push(value);
    }
    return field.all ? values : null;
  }

  // `fromEntries` defines its keys, so `__proto__` is a name like any other.
  const record = (scope: Element): Data => Object.fromEntries(fields.map((field) => [field.name, read(scope, field)]));
  if (items === null) return record(document);
  return { items: find(document, items).map(record) };
}

function matchesOf({ selector, attribute, all }: Field, document: Element, scope: Element): Element[] {
  if (selector === SCOPE) return [scope];
  // The first match may lack the attribute.
  if (all || attribute !== undefined || selector.search(POSITION) >= 0) return find(document, selector, scope);
  const first = findOne(document, selector, scope);
  return first === undefined ? [] : [first];
}

function fieldValue(element: Element, { attribute }: Field): string | undefined {
  if (attribute === undefined) return shownText(element);
  const value = element.attribs[attribute] ?? element.attribs[attribute.toLowerCase()];
  return typeof value === 'string' ? value : undefined;
}
