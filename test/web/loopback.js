import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { agentToken } from '@trawl/core';
import { createWeb, readResponse } from '@trawl/web';
import { onTestFinished } from 'vitest';

export const HTML = { 'content-type': 'text/html' };

/** A `Web` that knows nothing of the machine's proxies or DNS, and closes with the test. */
export function openWeb({ fetch, machine, credentials, ...settings } = {}) {
  const web = createWeb(
    {
      ...{ userAgent: 'trawl/1.0', timeoutMs: 20_000, maxBytes: 1_000_000, insecure: false, resolve: [] },
      ...{ assets: false, capture: 'none', concurrency: 8, ...settings },
      credentials: { headers: [], seedUsers: {}, ...credentials },
    },
    fetch,
    { env: {}, ...machine },
  );
  onTestFinished(() => web.close());
  const { userAgent = 'trawl/1.0', maxBytes = 1_000_000, assets = false } = settings;
  /** The outcome, with its body read as a worker's processor would. */
  async function get(url, more) {
    const outcome = await web.fetch({ url, purpose: 'page', trusted: false, allowPrivate: true, ...more });
    const { raw, release, ...rest } = outcome;
    if (raw === undefined) {
      release?.();
      return rest;
    }
    const read = readResponse(raw, { maxBytes, assets, agent: agentToken(userAgent) });
    release?.();
    if (read.kind === 'failed') return raw.isPage ? read : rest;
    const capture =
      (settings.capture ?? 'none') === 'none' ? undefined : { ...raw, body: read.body, html: read.html() };
    return { ...rest, bytes: read.body.length, page: read.page, capture };
  }
  return { get, close: () => web.close() };
}

/** Starts a server on loopback until the test ends, and keeps count of what it sees. */
export async function listen(server) {
  const site = { requests: [], sockets: new Set(), connections: 0, server };
  server.on('request', (request) => site.requests.push(request));
  server.on('connection', (socket) => {
    site.connections++;
    site.sockets.add(socket.on('error', () => {}).on('close', () => site.sockets.delete(socket)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of site.sockets) socket.destroy();
  });
  site.port = server.address().port;
  site.url = `http://127.0.0.1:${site.port}/`;
  return site;
}

export const serve = (handler) => listen(createServer({ keepAliveTimeout: 60_000 }, handler));

export const serveBody = (body, headers = HTML, status = 200) =>
  serve((_, response) => response.writeHead(status, headers).end(body));

export const serveRaw = (text) =>
  listen(createTcpServer((socket) => socket.once('data', () => socket.end(text, 'latin1'))));

export const serveEndless = (headers, chunk, status = 200) =>
  serve((_, response) => {
    const more = () => response.write(chunk, (error) => error || setImmediate(more));
    response.writeHead(status, headers);
    more();
  });

/** The outcome for one body at http://site.test/dir/page, with no socket. */
export function read(body, { headers = HTML, status = 200, purpose = 'page', ...settings } = {}) {
  const fetch = async () => new Response(Buffer.from(body), { status, headers });
  return openWeb({ fetch, ...settings }).get('http://site.test/dir/page', { purpose });
}

export const pathsOf = (page) => page.links.map(({ url }) => url.replace('http://site.test', ''));
