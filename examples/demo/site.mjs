// A small tea shop with the faults that real sites have.
import { once } from 'node:events';
import { createServer } from 'node:http';

const SHELVES = {
  black: ['Assam', 'Ceylon', 'Darjeeling', 'Earl Grey', 'Keemun', 'Lapsang Souchong'],
  green: ['Dragon Well', 'Genmaicha', 'Gunpowder', 'Gyokuro', 'Matcha', 'Sencha'],
  oolong: ['Da Hong Pao', 'Dong Ding', 'Milk Oolong', 'Tieguanyin'],
  herbal: ['Camomile', 'Peppermint', 'Rooibos', 'Verbena'],
};
const REDIRECTS = { '/shop': '/catalogue', '/catalogue': '/teas/', '/offers': '/sale', '/sale': '/offers' };

const link = (href, text) => `<a href="${href}">${text}</a>`;
const list = (items) => `<ul>${items.map((item) => `<li>${item}</li>`).join('')}</ul>`;
const pathOf = (shelf, tea) => `/teas/${shelf}/${tea.toLowerCase().replaceAll(' ', '-')}`;

function pagesOfTheShop() {
  const pages = new Map();
  const add = (path, title, body) =>
    pages.set(
      path,
      `<!doctype html><meta charset="utf-8"><title>${title} | Harbour Tea</title>
<style>body { font: 18px/1.5 Georgia, serif; max-width: 36em; margin: 3em auto; color: #234 } a { color: #176 }</style>
<nav>${link('/', 'Harbour Tea')} · ${link('/teas/', 'Teas')} · ${link('/journal/', 'Journal')}</nav>
<main><h1>${title}</h1>${body}</main>
<footer>${link('/about', 'About us')} · ${link('/account/', 'Your account')} · ${link('/terms', 'Terms')}</footer>`,
    );

  add(
    '/',
    'Welcome',
    `<p>Loose tea since 1921. Visit ${link('/shop', 'the shop')} or see ${link('/offers', 'our offers')}.`,
  );
  add('/about', 'About us', `<p>Four people and a cat. ${link('/jobs', 'Come and work with us')}.`);
  add('/teas/', 'Our teas', list(Object.keys(SHELVES).map((shelf) => link(`/teas/${shelf}/`, `${shelf} teas`))));
  for (const [shelf, teas] of Object.entries(SHELVES)) {
    add(`/teas/${shelf}/`, `Our ${shelf} teas`, list(teas.map((tea) => link(pathOf(shelf, tea), tea))));
    for (const tea of teas) {
      const tags = `<span class="tag">${shelf}</span> <span class="tag">loose</span>`;
      add(pathOf(shelf, tea), tea, `<p class="price">€${(3 + tea.length / 2).toFixed(2)}</p><p>${tags}`);
    }
  }
  add('/journal/', 'Journal', list([link('/journal/brewing', 'Brewing well'), link('/journal/spring', 'First flush')]));
  add('/journal/brewing', 'Journal', `<p>Cooler water suits ${link('/teas/green/sensha', 'sencha')}.`);
  add('/journal/spring', 'Journal', `<p>The new ${link('/teas/black/darjeeling', 'Darjeeling')} is in.`);
  add('/gift-cards', 'Gift cards', '<p>Only the sitemap knows of this page.');
  return pages;
}

/** Serves the shop on loopback, and gives its URL and a way to stop it. */
export async function serveShop() {
  const pages = pagesOfTheShop();
  const server = createServer(({ url, headers }, response) => {
    const send = (status, type, body) => response.writeHead(status, { 'content-type': type }).end(body);
    if (url in REDIRECTS) response.writeHead(301, { location: REDIRECTS[url] }).end();
    else if (url === '/robots.txt')
      send(200, 'text/plain', 'User-agent: *\nDisallow: /account/\nSitemap: /sitemap.txt\n');
    else if (url === '/sitemap.txt') send(200, 'text/plain', `http://${headers.host}/gift-cards\n`);
    else if (pages.has(url)) setTimeout(() => send(200, 'text/html', pages.get(url)), (url.length * 37) % 90);
    else send(url === '/jobs' ? 410 : 404, 'text/html', '<title>Not found</title>');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/`, close: () => server.close().closeAllConnections() };
}
