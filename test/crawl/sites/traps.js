import { expect } from 'vitest';
import { LEAF, links, many } from '../../support/site.js';

const YEAR = new Date().getFullYear();
const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const two = (number) => String(number).padStart(2, '0');
const byPath = (year, month) => `/events/${year}/${two(month)}/`;
const byQuery = (year, month) => `/cal.php?month=${month}&year=${year}`;

/** Months from January of `start` on, each of which links to those `steps` away and shows `body(year, month)`. */
function months(urlOf, { start = YEAR, steps, body }) {
  const urlAt = (index) => urlOf(Math.floor(index / 12), (index % 12) + 1);
  const indexes = new Map([[urlAt(start * 12), start * 12]]);
  return {
    '/': links(urlAt(start * 12)),
    '*': ({ url }) => {
      const index = indexes.get(url);
      const content = index && body(Math.floor(index / 12), (index % 12) + 1);
      if (content === undefined) return LEAF;
      for (const step of steps) indexes.set(urlAt(index + step), index + step);
      return `<h1>${MONTHS[index % 12]} ${Math.floor(index / 12)}</h1>${content}${links(...steps.map((step) => urlAt(index + step)))}`;
    },
  };
}

function yearsAsked({ site }) {
  const years = site
    .paths()
    .flatMap((path) => path.match(/\d{4}/g) ?? [])
    .map(Number);
  return [Math.min(...years) - YEAR, Math.max(...years) - YEAR];
}

const SORTING = {
  '/': links('/lamps?page=1'),
  '*': ({ url }) => links(`${url}&amp;sort=price`, `${url}&amp;sort=name`),
};

export default {
  'an empty calendar ends in both directions, five years past its last event': () => ({
    site: months(byQuery, {
      steps: [-1, 1],
      body: (year, month) => (year === YEAR + 2 && month === 6 ? links('/fair') : 'No events.'),
    }),
    pages: { '/fair': { outcome: 'ok' } },
    report: { state: 'finished', byReason: { trap: 2 } },
    also(result) {
      expect(yearsAsked(result)).toEqual([-5, 7]);
      expect(result.pages.at(-1).detail).toBe('a calendar without end');
    },
  }),

  'a calendar whose pages all differ ends ten years ahead': () => ({
    site: months(byPath, { steps: [1, 12], body: () => `Made in ${Math.random()} s` }),
    also: (result) => expect(yearsAsked(result)).toEqual([0, 10]),
  }),

  'an archive is followed to its start, over a gap, by its links or by its text alone': () => ({
    site: months(byPath, {
      start: 1975,
      steps: [-3],
      body(year, month) {
        if (year < 1950) return undefined;
        if (year >= 1968) return links(`${byPath(year, month)}story`);
        return year >= 1964 ? 'Nothing.' : `Rain: ${year * month + 0.5} mm`;
      },
    }),
    pages: { '/events/1950/01/': { outcome: 'ok' } },
    report: { skipped: 0 },
  }),

  'an empty calendar that counts months from today ends five years past its last event': () => ({
    site: {
      '/': links('/calendar?offset=0'),
      '/fair': LEAF,
      '*': ({ url }) => {
        const offset = Number(url.split('=')[1]);
        return links(`?offset=${offset - 1}`, `?offset=${offset + 1}`, ...(offset === 30 ? ['/fair'] : []));
      },
    },
    options: { maxPages: 300 },
    pages: { '/fair': { outcome: 'ok' }, '/calendar?offset=96': { reason: 'trap' } },
    report: { state: 'finished', byReason: { trap: 2 } },
  }),

  'a calendar with milliseconds in its path ends': () => ({
    site: months((year, month) => `/calendar/${Date.UTC(year, month - 1)}`, { steps: [6], body: () => 'No events.' }),
    options: { maxPages: 50 },
    report: { state: 'finished', byReason: { trap: 1 } },
  }),

  'a list of events that is paged by offset is followed to its end': () => ({
    site: {
      '/': links('/events?offset=0'),
      '*': ({ url }) => {
        const offset = Number(url.split('=')[1]);
        return offset < 600 ? `Concert no${offset + 100} ${links(`?offset=${offset + 20}`)}` : LEAF;
      },
    },
    report: { ok: 32, skipped: 0 },
  }),

  'part numbers that look like months are no calendar': () => {
    const parts = ['2010-03', '1984-11', '2001-07', '2750-11', '1204-02'].map((number) => `/part/${number}`);
    const pages = parts.map((path, n) => [path, `Bolt m${n + 100} ${links(parts[n + 1] ?? '/')}`]);
    return { site: { '/': links(parts[0]), ...Object.fromEntries(pages) }, report: { ok: 6, skipped: 0 } };
  },

  'ids and far dates in a catalogue are no calendar': () => ({
    site: {
      '/': links('/item/2030', ...many(5, (n) => `/eclipse/${2090 + n}/08/`)),
      '*': ({ url }) => {
        const id = Number(/^\/item\/(\d+)/.exec(url)?.[1]);
        return id < 2070 ? links(`/item/${id + 1}`) : links('/eclipse/2150/01/');
      },
    },
    report: { ok: 48, skipped: 0 },
  }),

  'links that append a parameter once more end': () => ({
    site: SORTING,
    pages: { '/lamps?page=1&sort=name': { outcome: 'ok' }, '/lamps?page=1&sort=name&sort=name': { reason: 'trap' } },
    report: { state: 'finished', ok: 6 },
  }),

  'without the trap rules, a query grows until a limit ends it': () => ({
    options: { trapRules: false, maxPages: 12 },
    site: SORTING,
    report: { stoppedBy: 'max-pages', skipped: 0 },
  }),

  'a return address that wraps itself, and a list that repeats itself, end': () => ({
    site: {
      '/': links('/login?next=/', '/view?path=a'),
      '*': ({ url }) => links(url.startsWith('/login') ? `/login?next=${encodeURIComponent(url)}` : `${url}/a`),
    },
    report: { state: 'finished', byReason: { trap: 2 } },
  }),

  'a pagination that appends its page, and a filter with several values, are followed': () => ({
    site: {
      '/': links('/list?page=1', '/find?tag=a&tag=b&tag=c&tag=d&tag=e&tag=e'),
      '*': ({ url }) => {
        const page = Number(/page=(\d+)$/.exec(url)?.[1]);
        return page < 20 ? links(`${url}&amp;page=${page + 1}`) : LEAF;
      },
    },
    report: { ok: 22, skipped: 0 },
  }),
};
