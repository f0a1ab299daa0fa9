import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { scratch } from '../support/processes.js';
import { busiest, links, many, redirect, serveSite, typed } from '../support/site.js';
import { project, trawl } from '../support/trawl.js';
import { app, JS } from './support.js';

const get = (url) => `fetch('${url}').then((response) => response.text())`;
const count = (site, path) => site.paths().filter((seen) => seen === path).length;
const ROOT = ['--render', 'always', '--extract', 'root=#root'];

/** A second server on loopback, which counts every TCP connection and UDP datagram. */
async function serveOutsider() {
  const outsider = { contacts: 0 };
  const tcp = createServer((socket) => {
    outsider.contacts++;
    socket.destroy();
  });
  await once(tcp.listen(0, '127.0.0.1'), 'listening');
  const { port } = tcp.address();
  const udp = createSocket('udp4').on('message', () => outsider.contacts++);
  await once(udp.bind(port, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    tcp.close();
    udp.close();
  });
  outsider.authority = `127.0.0.1:${port}`;
  return outsider;
}

test('no way out of the browser reaches a private address that the crawl may not reach', async () => {
  const outsider = await serveOutsider();
  const out = `http://${outsider.authority}`;
  const secret = join(scratch(), 'secret.js');
  writeFileSync(secret, 'window.leak = "read the file"');
  const ways = {
    fetch: `fetch('${out}/fetch')`,
    redirect: "fetch('/away')",
    script: `import('${out}/script.js')`,
    image: `new Image().src = '${out}/image'`,
    beacon: `navigator.sendBeacon('${out}/beacon')`,
    eventSource: `new EventSource('${out}/events')`,
    worker: "new Worker('/worker.js')",
    sharedWorker: "new SharedWorker('/worker.js')",
    serviceWorker: "navigator.serviceWorker.register('/worker.js')",
    webSocket: `new WebSocket('ws://${outsider.authority}/')`,
    webTransport: `new WebTransport('https://${outsider.authority}/')`,
    webRtc: `const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:${outsider.authority}' },
      { urls: 'turn:${outsider.authority}?transport=tcp', username: 'u', credential: 'p' }] });
      peer.createDataChannel(''); peer.setLocalDescription()`,
    popup: `open('${out}/popup'); blank.click()`,
    download: 'save.click()',
  };
  const tries = Object.entries(ways).map(([name, code]) => `try { ${code}; tried.push('${name}') } catch {}`);
  const site = await serveSite({
    '/': app(
      `const tried = []; ${tries.join('\n')}\nsetTimeout(() => show(window.leak ?? tried.join()), 2000)`,
      `${['prefetch', 'preconnect', 'prerender'].map((rel) => `<link rel=${rel} href="${out}/${rel}">`).join('')}
      <script type=speculationrules>{"prefetch":[{"urls":["${out}/a"]}],"prerender":[{"urls":["${out}/b"]}]}</script>
      <iframe src="${out}/frame"></iframe><object data="${out}/object"></object>
      <a id=blank target=_blank href="${out}/blank"></a><a id=save download href="/away"></a>
      <script src="${pathToFileURL(secret)}"></script>`,
    ),
    '/away': redirect(`${out}/redirected`, 302),
    '/worker.js': { headers: JS, body: `fetch('${out}/worker'); new WebSocket('ws://${outsider.authority}/')` },
  });
  const crawl = project();
  await crawl.crawl(site.url, ...ROOT, '--screenshot', '--depth', 0);

  const page = crawl.page(site.url);
  expect(page.data.root).toBe(Object.keys(ways).join());
  expect(outsider.contacts).toBe(0);
  for (const path of ['/fetch', '/redirected', '/worker']) {
    expect(page.unloaded).toContainEqual({ url: out + path, reason: 'private-address' });
  }
  expect(count(site, '/away')).toBe(1);
  expect(readFileSync(join(crawl.folder, page.screenshot), 'latin1')).toMatch(/^.PNG/);
});

test("subrequests keep to the host's rate and concurrency, and do not count towards --max-pages", async () => {
  const calls = many(6, (n) => `fetch('/api' + location.pathname + '${n}')`);
  const page = app(`Promise.all([${calls}]).then(() => show('done${links('/a', '/b', '/c').replaceAll('\n', '')}'))`);
  const site = await serveSite({ '*': ({ url }) => (url.startsWith('/api') ? { delay: 150 } : page) });
  const crawl = project();
  await crawl.crawl(site.url, ...ROOT, '--rate', 5, '--host-concurrency', 1, '--max-pages', 3, '--timeout', '2s');

  expect(crawl.pages().map((line) => [line.data.root.slice(0, 4), line.renderWarning])).toEqual(
    many(3, () => ['done', undefined]),
  );
  expect([site.paths().length, site.repeats(), site.peakOpen]).toEqual([3 + 18, 0, 1]);
  expect(busiest(site.log)).toBeLessThanOrEqual(6);
});

test("another host gets its robots.txt and Crawl-delay obeyed, and none of the user's credentials", async () => {
  const cors = (body) => typed('text/plain', body, { 'access-control-allow-origin': '*' });
  const other = await serveSite({
    '/robots.txt': typed('text/plain', 'User-agent: *\nDisallow: /closed\nCrawl-delay: 0.5'),
    '*': cors('open'),
  });
  const urls = [`${other.url}a`, `${other.url}b`, `${other.url}closed`, '/own', '/closed', '/tracker'];
  const site = await serveSite({
    '/robots.txt': typed('text/plain', 'User-agent: *\nDisallow: /closed'),
    '/': app(`Promise.all([${urls.map((url) => `${get(url)}.catch(() => 'no')`)}]).then(show)`),
    '/own': 'own',
  });
  const crawl = project();
  const flags = ['--private', 'allow', '-H', 'X-Token: secret', '--exclude', 'tracker'];
  const { stderr } = await crawl.crawl(site.url, ...ROOT, ...flags);
  expect(stderr).toContain(`was rendered without ${site.url}closed (robots)`);

  const page = crawl.page(site.url);
  expect(page.data.root).toBe('open,open,no,own,no,no');
  expect(page.unloaded.map(({ reason }) => reason).sort()).toEqual(['excluded', 'robots', 'robots']);
  expect(site.paths()).toEqual(['/', '/own']);
  expect(site.log.at(-1).headers).toMatchObject({
    'x-token': 'secret',
    'user-agent': site.log[0].headers['user-agent'],
  });
  expect(other.paths().sort()).toEqual(['/a', '/b']);
  expect(other.log.filter(({ headers }) => headers['x-token'])).toEqual([]);
  expect(other.log[2].at - other.log[1].at).toBeGreaterThan(400);
});

test("a page of another site cannot send the user's credentials or the seed's cookies to the seed", async () => {
  const site = await serveSite({ '/secret': 'secret' });
  const other = await serveSite({ '/': app(`fetch('${site.url}secret', { mode: 'no-cors' })`) });
  site.routes['/'] = { headers: { 'set-cookie': 'session=1' }, body: links(other.url) };
  await project().crawl(site.url, ...ROOT, '--scope', 'all', '--private', 'allow', '-H', 'X-Token: secret');

  const { path, headers } = site.log.at(-1);
  expect([path, headers['x-token'], headers.cookie]).toEqual(['/secret', undefined, undefined]);
});

test('a page whose host goes down while it is rendered is fetched again, not recorded empty', async () => {
  const site = await serveSite({
    '/': (_, nth) => app(`setTimeout(() => ${get('/data')}.then(show), ${nth === 1 ? 500 : 0}); fetch('/loaded')`),
    '/loaded': (_, nth) => {
      if (nth > 1) return '';
      site.down().then(() => setTimeout(site.up, 3000));
    },
    '/data': 'done',
  });
  const crawl = project();
  await crawl.crawl(site.url, ...ROOT, '--retries', 0);
  expect(crawl.pages()).toMatchObject([{ data: { root: 'done' } }]);
});

test("a page's POST reaches its API with its body and cookies, and the WARC has what went over the wire", async () => {
  const post = `document.cookie = 'mine=1'; fetch('/api', { method: 'POST', body: 'question ' + document.cookie })`;
  const site = await serveSite({
    '/': {
      headers: { 'set-cookie': 'session=1' },
      body: app(`${post}.then((response) => response.text()).then(show)`),
    },
    '/api': async (request) => {
      const answer = `${request.method} ${await text(request)} with ${request.headers.cookie.split('; ').sort()}`;
      return typed('text/plain', gzipSync(answer), { 'content-encoding': 'gzip' });
    },
  });
  const crawl = project();
  await crawl.crawl(site.url, ...ROOT, '--warc');

  expect(crawl.page(site.url).data.root).toBe('POST question session=1; mine=1 with mine=1,session=1');
  const files = readdirSync(crawl.folder, { recursive: true }).filter((name) => name.endsWith('.warc.gz'));
  const warc = files.map((name) => gunzipSync(readFileSync(join(crawl.folder, name))).toString('latin1')).join('');
  expect(warc.match(/^(GET \/|POST \/api) HTTP/gm)).toEqual(['GET / HTTP', 'POST /api HTTP']);
  expect(warc.match(/<div id="root">./g)).toEqual(['<div id="root"><']);
  expect(crawl.page(site.url).warc).toBeDefined();
});

test('scripts are cached by their headers, and a subrequest that fails or is throttled is sent again', async () => {
  const script = (headers) => ({ headers: { ...JS, ...headers }, body: 'window.ran = (window.ran ?? 0) + 1' });
  const tags = ['fresh', 'tagged', 'never'].map((name) => `<script src="/${name}.js"></script>`).join('');
  const site = await serveSite({
    '*': app(`${get('/data')}.then((data) => show(data + ran))`, tags + links('/a', '/b')),
    '/fresh.js': script({ 'cache-control': 'max-age=600' }),
    '/never.js': script({ 'cache-control': 'no-store' }),
    '/tagged.js': ({ headers }) =>
      headers['if-none-match'] === '"1"' ? { status: 304 } : script({ 'cache-control': 'no-cache', etag: '"1"' }),
    '/data': (_, nth) => [{ status: 500 }, { status: 429, headers: { 'retry-after': '1' } }][nth - 1] ?? 'ran ',
  });
  const crawl = project();
  await crawl.crawl(site.url, ...ROOT);

  expect(crawl.pages().map(({ data }) => data.root)).toEqual(many(3, () => 'ran 3'));
  expect(['/fresh.js', '/tagged.js', '/never.js'].map((path) => count(site, path))).toEqual([1, 3, 3]);
  expect(site.log.filter(({ headers }) => headers['if-none-match'])).toHaveLength(2);
});

test('subrequests go through the proxy', async () => {
  const proxy = await serveSite({
    'http://site.test/robots.txt': { status: 404 },
    'http://site.test/': app(`${get('/data')}.then(show)`),
    'http://site.test/data': 'done',
  });
  const crawl = project();
  await crawl.crawl('http://site.test/', ...ROOT, '--proxy', proxy.origin);
  expect(crawl.page('http://site.test/').data.root).toBe('done');
});

test('large pages that wait for the browser do not starve their own subrequests', async () => {
  const padding = `<!--${'x'.repeat(600_000)}-->`;
  const site = await serveSite({
    '/': links(...many(70, (n) => `/p${n}`)),
    '/data': `<!--${'x'.repeat(300_000)}-->done`,
    '*': app(`${get('/data')}.then(show)`, padding),
  });
  const crawl = project();
  await crawl.crawl(site.url, '--render', 'auto', '--extract', 'root=#root', '--host-concurrency', 100);
  expect(crawl.pages().filter(({ data }) => data.root === 'done')).toHaveLength(70);
});

test('a blocked host gets no subrequest, and the line names the block', async () => {
  const blocked = await serveSite({ '/data': 'sent' });
  const site = await serveSite({ '/': app(`${get(`${blocked.url}data`)}.then(show, () => show('without'))`) });
  const crawl = project();
  expect((await trawl(['block', blocked.host, ...crawl.where])).code).toBe(0);
  await crawl.crawl(site.url, ...ROOT, '--private', 'allow');
  expect(blocked.log).toEqual([]);
  expect(crawl.page(site.url)).toMatchObject({
    data: { root: 'without' },
    unloaded: [{ url: `${blocked.url}data`, reason: 'blocked' }],
  });
});
