import type { SectionId } from '../findings.ts';

export type Format = 'text' | 'tag' | 'count' | 'ms' | 'bytes';

export interface Section {
  title: string;
  tone: 'bad' | 'warn' | 'info';
  about: string;
  /** After the URL. */
  columns: Record<string, Format>;
  /** What a row's related pages are: the words before their number, and the noun. */
  related?: [before: string, noun: string];
}

const LINKED = {
  columns: { Answer: 'tag', Pages: 'count' },
  related: ['Linked from', 'page'],
} satisfies Partial<Section>;
const SHARED = {
  columns: { Title: 'text', Pages: 'count' },
  related: ['Shared with', 'other page'],
} satisfies Partial<Section>;

export const SECTIONS: Record<SectionId, Section> = {
  'broken-links': {
    title: 'Broken links',
    tone: 'bad',
    about:
      'URLs that end in an error or give no answer, the most linked first. One with no pages is a seed or a sitemap entry.',
    ...LINKED,
  },
  'redirect-loops': {
    title: 'Redirect loops',
    tone: 'bad',
    about: 'Redirects that lead back to themselves, so a browser gives up.',
    columns: { Hops: 'count' },
    related: ['Goes round in', 'hop'],
  },
  redirects: {
    title: 'Redirect chains',
    tone: 'warn',
    about: 'Each hop costs a visitor a round trip. Link straight to where the chain ends.',
    columns: { 'Ends in': 'tag', Hops: 'count' },
    related: ['Follow', 'hop'],
  },
  unverified: {
    title: 'Unverified links',
    tone: 'warn',
    about: 'Another site turned the crawler away with 401, 403 or 999. These may work in a browser.',
    ...LINKED,
  },
  slowest: {
    title: 'Slowest pages',
    tone: 'info',
    about: 'By the time that the whole answer took. For every page, use trawl export --format csv.',
    columns: { Time: 'ms', Size: 'bytes' },
  },
  largest: {
    title: 'Largest pages',
    tone: 'info',
    about: 'By size after decompression. For every page, use trawl export --format csv.',
    columns: { Size: 'bytes', Time: 'ms' },
  },
  'missing-titles': {
    title: 'Missing titles',
    tone: 'warn',
    about: 'HTML pages with no title, or an empty one.',
    columns: { Type: 'text' },
  },
  'duplicate-titles': {
    title: 'Duplicate titles',
    tone: 'warn',
    about: 'Pages that cannot be told apart in a tab or a search result.',
    ...SHARED,
  },
  'duplicate-content': {
    title: 'Duplicate content',
    tone: 'warn',
    about: 'The same body under more than one URL.',
    ...SHARED,
  },
  noindex: {
    title: 'Noindex pages',
    tone: 'info',
    about: 'Pages that ask search engines to leave them out.',
    columns: { Title: 'text' },
  },
  canonicals: {
    title: 'Canonical elsewhere',
    tone: 'info',
    about: 'Pages that name another URL as the one to index.',
    columns: { Canonical: 'text' },
  },
  orphans: {
    title: 'Sitemap orphans',
    tone: 'warn',
    about: 'A sitemap lists them, but no links lead there from a seed.',
    columns: { Answer: 'tag' },
  },
  'handler-errors': {
    title: 'Handler errors',
    tone: 'warn',
    about: 'Pages on which --extract, --markdown or the handler failed.',
    columns: { Error: 'text' },
  },
  unchecked: {
    title: 'Throttled or unread',
    tone: 'info',
    about: 'The crawl could not read these, which does not make them broken.',
    columns: { Reason: 'tag' },
  },
  skipped: { title: 'Skipped', tone: 'info', about: 'URLs that were never requested.', columns: { Reason: 'tag' } },
};
