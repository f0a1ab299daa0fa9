import { entities } from '../libraries.ts';
import { rawAttribute, type Tag } from './walk.ts';

const NEEDS_DECODING = /[&\0\x80-\xff]/;
const NON_ASCII = /[\x80-\xff]/;
const NEEDS_COLLAPSING = /[^\S ]|^ | $| {2}/;

export function attributeOf(tag: Tag, name: string): string | undefined {
  const raw = rawAttribute(tag, name);
  return raw === undefined ? undefined : decoded(raw, 'attribute');
}

/** What a walk gave as written, as text. */
export function decoded(raw: string, place: 'attribute' | 'text' | 'raw text'): string {
  if (!NEEDS_DECODING.test(raw)) return raw;
  const text = (NON_ASCII.test(raw) ? Buffer.from(raw, 'latin1').toString() : raw).replaceAll('\0', '\uFFFD');
  if (place === 'raw text') return text;
  if (!/&(?!amp;)/.test(text)) return text.replaceAll('&amp;', '&');
  return place === 'attribute' ? entities().decodeHTMLAttribute(text) : entities().decodeHTML(text);
}

export function tidy(text: string, limit: number): string {
  const line = NEEDS_COLLAPSING.test(text) ? text.replace(/\s+/g, ' ').trim() : text;
  return line.length <= limit ? line : line.slice(0, limit).replace(/[\uD800-\uDBFF ]$/, '');
}
