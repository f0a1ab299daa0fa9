import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

export const LEAF = '<title>leaf</title>';
export const links = (...hrefs) => hrefs.map((href) => `<a href="${href}">link</a>`).join('\n');
export const redirect = (location, status = 301, headers = {}) => ({ status, headers: { location, ...headers } });
export const typed = (type, body, headers = {}) => ({ headers: { 'content-type': type, ...headers }, body });
export const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** A site of `count` pages: `/` links to `/p1` and `/p2`, and `/pN` to `/p(2N+1)`, `/p(2N+2)` and back to `/`. */
export function tree(count, extra = {}) {
  return ({ url }) => {
    const n = url === '/' ? 0 : Number(url.slice(2));
    if (!(n < count)) return { status: 404 };
    return {
      body: links('/', ...[2 * n + 1, 2 * n + 2].filter((child) => child < count).map((child) => `/p${child}`)),
      ...extra,
    };
  };
}

/** A site whose `/` links to `/p1` ... `/p(count-1)`, which `answer` answers. */
export const wide = (count, answer = LEAF) => ({ '/': links(...many(count - 1, (n) => `/p${n + 1}`)), '*': answer });

// Crawls in one Redis share a host's limits, so each site is a host of its own where the system allows it.
const anyLoopback = () =>
  process.platform === 'linux' ? `127.${randomInt(1, 255)}.${randomInt(255)}.${randomInt(1, 255)}` : '127.0.0.1';

/**
 * Serves `routes` on loopback until the test ends, and keeps the server's own log. A key is a path, and `*` answers
 * the rest but for /robots.txt. A value is HTML, `{ status, headers, body, delay }`, or a function (it may be async)
 * from `(request, nth, response)` to one of those; one that gives nothing has answered by itself, or never will.
 */
export async function serveSite(routes, { host = anyLoopback() } = {}) {
  const times = new Map();
  const site = { routes, host, log: [], open: 0, peakOpen: 0 };
  const server = createServer(async (request, response) => {
    const { url: path, headers } = request;
    site.log.push({ path, headers, at: performance.now() });
    times.set(path, (times.get(path) ?? 0) + 1);
    site.peakOpen = Math.max(site.peakOpen, ++site.open);
    let left = false;
    const leave = () => {
      if (!left) site.open--;
      left = true;
    };
    response.on('close', leave);
    const route = site.routes[path] ?? (path === '/robots.txt' ? undefined : site.routes['*']) ?? { status: 404 };
    const answer = typeof route === 'function' ? await route(request, times.get(path), response) : route;
    if (answer === undefined) return;
    const { status = 200, body = '', delay = 0, ...rest } = typeof answer === 'string' ? { body: answer } : answer;
    if (delay > 0) await new Promise((resolve) => setTimeout(resolve, delay));
    leave();
    response.writeHead(status, { 'content-type': 'text/html; charset=utf-8', ...rest.headers }).end(Buffer.from(body));
  });
  /** `down` refuses connections and breaks the open ones, until `up`. */
  site.up = () => once(server.listen(site.port ?? 0, host), 'listening');
  site.down = () => new Promise((closed) => server.close(closed).closeAllConnections());
  await site.up();
  onTestFinished(site.down);
  site.port = server.address().port;
  site.origin = `http://${host}:${site.port}`;
  site.url = `${site.origin}/`;
  /** Every request but those for robots.txt, in order. */
  site.paths = () => site.log.map(({ path }) => path).filter((path) => path !== '/robots.txt');
  site.repeats = () => site.paths().length - new Set(site.paths()).size;
  return site;
}

/** The most requests in any window of `ms`, wherever it starts. */
export function busiest(log, ms = 1000) {
  let most = 0;
  for (let from = 0, to = 0; to < log.length; to++) {
    while (log[to].at - log[from].at >= ms) from++;
    most = Math.max(most, to - from + 1);
  }
  return most;
}
