import { ASSET_ATTRIBUTES, ASSET_ATTRIBUTES_OF_ANY_TAG } from './assets.ts';
import { ACTING } from './link-action.ts';
import type { Interests } from './tokenizer.ts';

/** The scanner sees only the tags and attributes that are named here. */
export const FOR_LINKS: Interests = {
  tags: {
    a: ['href', 'xlink:href', 'rel', ...ACTING],
    area: ['href', 'xlink:href', 'rel', 'alt'],
    base: ['href'],
    frame: ['src'],
    h1: [],
    iframe: ['src'],
    img: ['alt'],
    link: ['href', 'rel', 'hreflang'],
    meta: ['name', 'http-equiv', 'content'],
    script: ['type'],
    title: [],
  },
  textOf: ['a', 'h1'],
  contentOf: ['title'],
};
export const FOR_ASSETS: Interests = {
  tags: { ...FOR_LINKS.tags, input: ['type'], style: [] },
  anyTagWith: ASSET_ATTRIBUTES_OF_ANY_TAG,
  textOf: FOR_LINKS.textOf,
  contentOf: ['title', 'style'],
};
for (const [name, attributes] of Object.entries(ASSET_ATTRIBUTES)) {
  FOR_ASSETS.tags[name] = [...(FOR_ASSETS.tags[name] ?? []), ...attributes];
}
