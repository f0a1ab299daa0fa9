import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished } from 'vitest';
import { until } from './checks.js';

/**
 * Sites on loopback addresses of their own. A page links to the next three of its site, and to a page of another site
 * that nothing else links to, so a link that is lost between shards is a page that is missing.
 * Answers are kept back after the first `stopAfter`, until `goOn`.
 */
export async function linkedSites({ sites, pages, stopAfter }) {
  const origins = [];
  const requests = [];
  const waiting = [];
  let stop = stopAfter;
  let answered = 0;
  const half = pages / 2;

  function linksOf(site, page) {
    if (page >= half) return [`${origins[site]}/0`];
    const own = [1, 2, 3].map((step) => 3 * page + step).filter((to) => to < half);
    const next = page === 0 ? [1, 2, 3].map((step) => `${origins[(3 * site + step) % sites]}/0`) : [];
    return [
      ...own.map((to) => `${origins[site]}/${to}`),
      ...next,
      `${origins[(site + page + 1) % sites]}/${half + page}`,
    ];
  }

  for (let site = 0; site < sites; site++) {
    const server = createServer(async ({ url }, response) => {
      if (url === '/robots.txt') return response.writeHead(404).end();
      requests.push(origins[site] + url);
      while (answered >= stop) await new Promise((resolve) => waiting.push(resolve));
      answered++;
      const links = linksOf(site, Number(url.slice(1))).map((to) => `<a href="${to}">on</a>`);
      response.writeHead(200, { 'content-type': 'text/html' }).end(links.join(''));
    });
    await once(server.listen(0, `127.0.3.${site + 1}`), 'listening');
    origins.push(`http://${server.address().address}:${server.address().port}`);
    onTestFinished(() => server.close().closeAllConnections());
  }

  const all = origins.flatMap((origin, site) =>
    Array.from({ length: pages }, (_, page) => ({ url: `${origin}/${page}`, links: linksOf(site, page) })),
  );
  return {
    seed: `${origins[0]}/0`,
    origins,
    requests,
    duplicates: all.reduce((sum, { links }) => sum + links.length, 0) - (all.length - 1),
    held: () => until(() => waiting.length > 0),
    goOn(stopAgainAfter = Number.POSITIVE_INFINITY) {
      stop = stopAgainAfter;
      for (const resolve of waiting.splice(0)) resolve();
    },
    expectWhole(crawl) {
      expect(
        crawl
          .pages()
          .map(({ url }) => url)
          .sort(),
      ).toEqual(all.map(({ url }) => url).sort());
      expect(crawl.report()).toMatchObject({ state: 'finished', fetched: all.length, ok: all.length, remaining: 0 });
    },
  };
}
