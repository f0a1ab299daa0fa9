import { cssReferences } from '../css.ts';
import { srcsetUrls } from './microsyntax.ts';
import { attributeOf, decoded } from './text.ts';
import { rawAttribute, type Tag } from './walk.ts';

/** Where scripts that load images late keep the real URL. */
const LAZY_SOURCES = ['data-src', 'data-lazy-src', 'data-original', 'data-lazy'];
const SOURCE_SETS = ['srcset', 'data-srcset', 'data-lazy-srcset'];
const LAZY_BACKGROUNDS = ['data-bg', 'data-background-image'];
const ASSET_RELATIONS = /(?:^|\s)(?:stylesheet|icon|apple-touch-icon|preload|modulepreload)(?:\s|$)/i;

/** The attributes that name a file, by tag. */
export const ASSET_ATTRIBUTES: Record<string, string[]> = {
  audio: ['src'],
  embed: ['src'],
  image: ['href', 'xlink:href'],
  img: ['src', ...LAZY_SOURCES, ...SOURCE_SETS],
  input: ['src'],
  link: ['href'],
  object: ['data'],
  script: ['src'],
  source: ['src', 'data-src', ...SOURCE_SETS],
  track: ['src'],
  use: ['href', 'xlink:href'],
  video: ['src', 'poster', 'data-src', 'data-poster'],
};
export const ASSET_ATTRIBUTES_OF_ANY_TAG = ['style', ...LAZY_BACKGROUNDS];

/** The references to files in one tag, and in its `content` if it is a style element. */
export function* assetReferences(tag: Tag, content: string, { foreign }: { foreign: boolean }): Generator<string> {
  if (tag.name === 'style') yield* cssReferences(decoded(content, 'raw text'));
  const style = rawAttribute(tag, 'style');
  if (style?.includes('(')) yield* cssReferences(decoded(style, 'attribute'));
  for (const name of LAZY_BACKGROUNDS) {
    const value = attributeOf(tag, name);
    if (value?.includes('url(')) yield* cssReferences(value);
    else if (value !== undefined && looksLikeFile(value)) yield value;
  }
  if (!loadsFiles(tag, { foreign })) return;
  for (const name of ASSET_ATTRIBUTES[tag.name] ?? []) {
    const value = attributeOf(tag, name);
    if (value === undefined || (name.startsWith('data-') && !looksLikeFile(value))) continue;
    yield* SOURCE_SETS.includes(name) ? srcsetUrls(value) : [value];
  }
}

function loadsFiles(tag: Tag, { foreign }: { foreign: boolean }): boolean {
  if (tag.name === 'image' || tag.name === 'use') return foreign;
  if (tag.name === 'link') return !foreign && ASSET_RELATIONS.test(rawAttribute(tag, 'rel') ?? '');
  return !foreign && (tag.name !== 'input' || rawAttribute(tag, 'type')?.toLowerCase() === 'image');
}

/** A data attribute may also hold a flag, a colour or a template that a script fills in. */
function looksLikeFile(value: string): boolean {
  return /\/|\.[a-z]/i.test(value) && !/[{}]/.test(value);
}
