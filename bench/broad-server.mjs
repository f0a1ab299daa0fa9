// A broad web on loopback that links only to itself, in a process of its own: a few huge sites, a hundred of 40 pages,
// and a long tail of 1 to 3. Each host has an address of its own.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { MAX_SITE_PAGES, PageSet } from './page-set.mjs';

const { hosts, huge, cap, children, linksAway, paragraphs, latencyMs } = JSON.parse(process.argv[2]);
/** Answers that are due go out together, which costs far less than a timer and a wake-up for each. */
const TICK_MS = 5;
const seeded = huge + 100;
const TEXT = `<p>${'The ferry leaves at nine, and is back before the tide turns. '.repeat(10)}</p>`.repeat(paragraphs);

function mix(number) {
  let x = Math.imul(number ^ (number >>> 16), 0x45d9f3b);
  x = Math.imul(x ^ (x >>> 16), 0x45d9f3b);
  return (x ^ (x >>> 16)) >>> 0;
}

function sizeOf(host) {
  if (host < huge) return MAX_SITE_PAGES;
  return host < seeded ? 40 : 1 + (mix(host) % 3);
}

function html(host, page) {
  const own = Array.from({ length: children }, (_, n) => page * children + n + 1).filter((to) => to < sizeOf(host));
  // Only those after the first reach the small hosts, so with fewer than two these would form one slow chain.
  const others = Array.from(
    { length: linksAway },
    (_, n) => mix(host * 100_003 + page * 17 + n) % (n === 0 ? seeded : hosts),
  );
  // The link to the next host makes every host reachable.
  const away = [(host + 1) % hosts, ...others].map((to) => `${origins[to]}/`);
  const links = ['/', ...own.map((to) => `/p/${to}`), ...away].map((to) => `<a href="${to}">more</a>`);
  return `<title>Host ${host}, page ${page}</title><main>${TEXT}${links.join(' ')}</main>`;
}

const answer = (status, body) =>
  `HTTP/1.1 ${status}\r\nContent-Type: text/html\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
let asked = new PageSet(hosts);
/** The oldest first. */
const pending = [];

function sendDueAnswers() {
  const now = performance.now();
  while (pending[0]?.dueAt <= now) {
    const { socket, host, page } = pending.shift();
    socket.write(answer('200 OK', html(host, page)), 'latin1');
  }
}
setInterval(sendDueAnswers, TICK_MS);

function respond(socket, host, path) {
  const page = path === '/' ? 0 : Number(path.slice('/p/'.length));
  if (!(page < sizeOf(host))) return socket.write(answer('404 Not Found', ''));
  asked.add(host, page);
  pending.push({ socket, host, page, dueAt: performance.now() + latencyMs });
}

async function listen(host) {
  const address = `127.0.${10 + Math.floor(host / 250)}.${1 + (host % 250)}`;
  const server = createServer({ noDelay: true }, (socket) => {
    let unread = '';
    socket.on('error', () => {});
    socket.on('data', (chunk) => {
      const heads = (unread + chunk.toString('latin1')).split('\r\n\r\n');
      unread = heads.pop();
      for (const request of heads) respond(socket, host, request.split(' ', 2)[1]);
    });
  });
  await once(server.listen(0, address), 'listening');
  return `http://${address}:${server.address().port}`;
}

const origins = await Promise.all(Array.from({ length: hosts }, (_, host) => listen(host)));
process.on('disconnect', () => process.exit());
process.on('message', (question) => {
  process.send({ pages: asked.pages, repeats: asked.repeats });
  if (question === 'seen') asked = new PageSet(hosts);
});
process.send({
  origins,
  seeds: origins.slice(0, seeded).map((origin) => `${origin}/`),
  pages: origins.reduce((sum, _, host) => sum + Math.min(cap, sizeOf(host)), 0),
});
