import { join } from 'node:path';
import { crawl } from '../../apps/library/src/index.ts';
import { scratch } from '../support/processes.js';
import { links } from '../support/site.js';
import { exported, firstWordsOf } from './exported.js';

export const FILLER = 'Enough other words follow, so that the page has a text to lose. '.repeat(3);
export const page = (word, ...hrefs) =>
  `<title>${word}</title><main><p>${word}. ${FILLER}</p>${links(...hrefs)}</main>`;
export const WORDS = ['Apple', 'Bread', 'Cheese', 'Date', 'Egg', 'Fig', 'Grape', 'Honey', 'Ice', 'Jam', 'Kale', 'Lime'];
export const PATHS = WORDS.map((word) => `/${word.toLowerCase()}`);
export const shop = () => ({
  '/': page('Home', ...PATHS),
  ...Object.fromEntries(WORDS.map((word, n) => [PATHS[n], page(word)])),
});
export const everyPage = (answer) => Object.fromEntries(['/', ...PATHS].map((path) => [path, answer(path)]));
export const sitemap = (paths) =>
  `<urlset>${paths.map((path) => `<url><loc>https://a.test${path}</loc></url>`).join('')}</urlset>`;
export const NOTICE = '<title>Pause</title><p>Wir sind bald wieder da</p>';
export const LOGIN = '<title>Entrer</title><form><input name="u"><input type="password" name="p"></form>';

/** A crawl of stub sites, which a test edits between its nights. A value is HTML, a status, or `{ location }`. */
export function nightly(sites, given = {}) {
  const place = { dir: scratch() };
  function fetch(url) {
    const { host, pathname } = new URL(url);
    const answer = sites[host]?.[pathname] ?? 404;
    if (typeof answer === 'string') return new Response(answer, { headers: { 'content-type': 'text/html' } });
    return new Response('', answer.location ? { status: 302, headers: answer } : { status: answer });
  }
  const seeds = Object.keys(sites).map((host) => `https://${host}/`);
  const options = {
    ...place,
    name: 'n',
    refresh: true,
    markdown: true,
    rate: 'unlimited',
    retries: 0,
    fetch,
    ...given,
  };
  return {
    place,
    folder: join(place.dir, 'n'),
    night: (more) => crawl(seeds, { ...options, ...more }).report,
    documents: async (more, name = 'n') => firstWordsOf(await exported(name, 'documents', { ...place, ...more })),
  };
}
