import { createRequire } from 'node:module';
import type { CheerioAPI } from 'cheerio';
import type { Document } from 'domhandler';
import type { Element } from './nodes.ts';

let $: CheerioAPI | undefined;

/** Loads cheerio, which only selectors need. The slim build selects like the full one, and has no HTTP client. */
export function loadCheerio(): CheerioAPI {
  $ ??= (createRequire(import.meta.url)('cheerio/slim') as typeof import('cheerio/slim')).load('');
  return $;
}

/** The elements under `scope` that match a CSS selector, in document order. Throws on a selector that is not valid. */
export function find(document: Element, selector: string, scope = document): Element[] {
  const matches = loadCheerio()(scope as unknown as Document, null, document as unknown as Document).find(selector);
  return matches.toArray() as unknown as Element[];
}

/** The first of them, without a search of the rest of the page. The selector must hold no position, such as `:odd`. */
export function findOne(document: Element, selector: string, scope: Element): Element | undefined {
  const within = loadCheerio()(scope as unknown as Document, null, document as unknown as Document);
  return within.extract({ first: { selector, value: (element) => element } }).first as unknown as Element | undefined;
}
