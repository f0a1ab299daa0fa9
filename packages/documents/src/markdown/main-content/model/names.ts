import type { Box } from '../box.ts';
import { findInClasses } from '../hints.ts';
import { WordFinder } from '../word-finder.ts';

/**
 * Words of class names, in groups of like meaning. Each also stands for its plural. Unlike the rules' hints, none
 * decides anything alone: the model learns what each group is worth. A change here needs a new training.
 */
const GROUPS = [
  'caption credit copyright source',
  'author byline writer profile user username member avatar',
  'date time timestamp publish published posted updated',
  'teaser card tile excerpt preview thumb thumbnail',
  'related recommended recommendation similar more popular latest recent next prev previous',
  'entry article story post',
  'body text rich richtext prose wysiwyg rte editor paragraph',
  'content main',
  'desc description detail spec specification feature overview',
  'intro lead summary subtitle standfirst abstract hero',
  'product price pricing collection',
  'widget side sidebar module box',
  'title head header heading headline',
  'foot footer bottom after',
  'meta metadata info label badge count',
  'tag category categories topic keyword',
  'comment reply replies message quote',
  'review rating testimonial',
  'share sharing social follow print',
  'newsletter subscribe subscription sign signup login register paywall contact form donate donation',
  'banner promo cta sponsor sponsored advert offer affiliate',
  'nav navigation menu link toc breadcrumb',
  'btn button action tool',
  'slide slider carousel swiper gallery slick',
  'image img photo media video figure embed player',
  'list listing grid item',
  'faq accordion tab collapse collapsible',
  'cart shipping delivery payment variant option stock wishlist',
  'notice alert error disclaimer hint mobile hidden',
];

export const NAME_COUNT = GROUPS.length;

const WORDS = new WordFinder(
  new Map(
    GROUPS.flatMap((words, group) =>
      words.split(' ').flatMap((word) => [word, `${word}s`].map((form) => [form, 1 << group] as const)),
    ),
  ),
);

/** The groups that a box is named after, as bits. `known` remembers a page's classes, which it repeats. */
export function namesOf({ element: { className } }: Box, known: Map<string, number>): number {
  if (!className) return 0;
  let names = known.get(className);
  if (names === undefined) {
    names = findInClasses(WORDS, className);
    known.set(className, names);
  }
  return names;
}
