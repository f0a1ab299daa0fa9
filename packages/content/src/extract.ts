import { messageOf, printable, UsageError } from '@trawl/core';
import type { CheerioAPI } from 'cheerio';
import { type Data, MAX_DATA_LENGTH, tooMuchData } from './data.ts';
import { loadTreeParser, type ParseTree } from './tree.ts';

export interface Field {
  name: string;
  selector: string;
  attribute?: string;
  all: boolean;
}

/** It holds no quote or bracket, so an `@` inside `[href="a@b"]` or `:contains(a@b)` never starts it. */
const ATTRIBUTE_SUFFIX = /(?<!\\)@([^\s@"'()[\]]*)$/;
const POSITION = /(?<!\\):(?:(?:first|last|even|odd)(?![\w-])|(?:eq|nth|gt|lt)\([^)]*\))/g;

/** Refuses a bad `--extract` before the crawl starts. */
export async function checkExtract(specs: string[]): Promise<void> {
  if (specs.length > 0) parseFields(specs, await loadTreeParser());
}

function parseFields(specs: string[], parseTree: ParseTree): Field[] {
  const $ = parseTree('<p>');
  const fields: Field[] = [];
  for (const spec of specs) {
    const field = parseField(spec);
    if (fields.some(({ name }) => name === field.name)) {
      throw refusal(spec, `the name "${field.name}" is used twice`, 'Give each one its own name.');
    }
    try {
      if (/[>+~]$/.test(field.selector)) throw new Error('it ends in a combinator');
      $.root().find(field.selector);
      // What follows a position is compiled only if something matched before it.
      $.root().find(field.selector.replace(POSITION, ':not(html)'));
    } catch (error) {
      throw refusal(spec, `the selector is not valid: ${messageOf(error).trim()}`, 'Write a CSS selector.');
    }
    fields.push(field);
  }
  return fields;
}

export function parseField(spec: string): Field {
  const [, name, list, rest = ''] = /^\s*([^\s=[\]]+)(\[\])?\s*=(.*)$/s.exec(spec) ?? [];
  const suffix = ATTRIBUTE_SUFFIX.exec(rest.trim());
  const selector = rest.trim().slice(0, suffix?.index).trim();
  if (name === undefined || selector === '' || suffix?.[1] === '') {
    throw refusal(spec, 'it is not NAME=SELECTOR', 'Write it like title=h1, image=img@src or tags[]=.tag.');
  }
  return { name, selector, attribute: suffix?.[1], all: list !== undefined };
}

function refusal(spec: string, why: string, advice: string): UsageError {
  return new UsageError(printable(`Cannot use --extract "${spec}" (${why}). ${advice}`));
}

export function extract($: CheerioAPI, fields: Field[]): Data {
  // `fromEntries` defines its keys, so `__proto__` is a name like any other.
  return Object.fromEntries(fields.map((field) => [field.name, read($, field)]));
}

function read($: CheerioAPI, { selector, attribute, all }: Field): string | string[] | null {
  const values: string[] = [];
  let length = 0;
  for (const element of $.root().find(selector)) {
    const value =
      attribute === undefined
        ? $(element).text().replace(/\s+/g, ' ').trim()
        : (element.attribs[attribute] ?? element.attribs[attribute.toLowerCase()]);
    if (typeof value !== 'string') continue;
    if (!all) return value;
    length += value.length;
    if (length > MAX_DATA_LENGTH) throw tooMuchData();
    values.push(value);
  }
  return all ? values : null;
}
