import { rawText } from '../../../tree/dom.ts';
import { type Element, isElement } from '../../../tree/nodes.ts';
import type { Choice } from '../select.ts';

const ARTICLE_TYPE = /"(?:\w*Article|BlogPosting)"/;
const PRODUCT_TYPE = /"Product(?:Group)?"/;
const COLLECTION_TYPE = /"(?:CollectionPage|ItemList)"/;
const COLLECTION_PATH = /collections?\/|categor|\/c\/|\/shop\//;
/** An article's slug is a sentence, and a listing's a word or two. */
const LONG_SLUG = 60;

/** What the page's URL, Open Graph type and JSON-LD say that it is, each from 0 to 1. */
export function kindOf({ body, page }: Choice): number[] {
  const head = body.element.parent?.children.find(isElement);
  const tags = [...(head?.children ?? []), ...body.element.children].filter(isElement);
  const type = tags.find(isOpenGraphType)?.attribute('content') ?? '';
  const data = tags.filter(isJsonLd).map(rawText);
  const path = URL.canParse(page.url) ? new URL(page.url).pathname : '';
  const slug = path.split('/').findLast((part) => part !== '') ?? '';
  return [
    Number(type.includes('article')),
    Number(type.includes('product')),
    ...[ARTICLE_TYPE, PRODUCT_TYPE, COLLECTION_TYPE].map((pattern) => Number(data.some((json) => pattern.test(json)))),
    Number(COLLECTION_PATH.test(path)),
    Math.sqrt(Math.min(1, slug.length / LONG_SLUG)),
  ];
}

const isOpenGraphType = (tag: Element): boolean => tag.name === 'meta' && tag.attribute('property') === 'og:type';
const isJsonLd = (tag: Element): boolean => tag.name === 'script' && tag.attribute('type') === 'application/ld+json';
