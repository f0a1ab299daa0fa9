// The benchmark's site, in a process of its own. It speaks just enough HTTP/1.1, on bare sockets, to cost little.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { gzipSync } from 'node:zlib';
import { graph } from './graph.mjs';
import { savedPagesIn } from './saved.mjs';

const { hosts = 1, latencyMs = 0, tls, folder, saved, ...shape } = JSON.parse(process.argv[2]);
const savedFiles = saved ? savedPagesIn(saved) : [];
const GZIPPED = 'Content-Encoding: gzip\r\n';

// Without the Connection header, wget2 opens a socket for each page.
const head = (status, length, more = '') =>
  `HTTP/1.1 ${status}\r\nConnection: keep-alive\r\nContent-Type: text/html; charset=utf-8\r\n${more}Content-Length: ${length}\r\n\r\n`;
const whole = (body, more) => Buffer.concat([Buffer.from(head('200 OK', body.length, more)), body]);

/** Gives a function from a path to its answer. What is costly is made beforehand. */
function answers() {
  if (saved) {
    const pages = savedFiles.map((file) => {
      const bytes = readFileSync(file);
      return whole(file.endsWith('.gz') ? bytes : gzipSync(bytes), GZIPPED);
    });
    return (path) => pages[/^\/(\d+)\/\?copy=\d+$/.exec(path)?.[1]];
  }
  if (folder) {
    const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.html'));
    const pages = new Map(files.map((file) => [`/${file}`, whole(readFileSync(join(folder, file)))]));
    return (path) => pages.get(path === '/' ? '/index.html' : path);
  }
  const web = graph(shape);
  if (tls) {
    const pages = Array.from({ length: shape.pages }, (_, n) => whole(gzipSync(web.html(n)), GZIPPED));
    return (path) => pages[web.pageOf(path)];
  }
  return (path) => {
    const n = web.pageOf(path);
    const html = n < 0 ? undefined : web.html(n);
    return html && head('200 OK', html.length) + html;
  };
}

const answerTo = answers();
let log;
let sockets = 0;
function reset() {
  log = { pages: new Set(), times: [], peakSockets: 0 };
}
reset();

function respond(socket, host, path) {
  const answer = answerTo(path);
  if (answer === undefined) return socket.write(head('404 Not Found', 0));
  log.pages.add(host + path);
  log.times.push(performance.now());
  if (latencyMs > 0) setTimeout(() => socket.write(answer, 'latin1'), latencyMs);
  else socket.write(answer, 'latin1');
}

async function listen(index) {
  const host = `127.0.${1 + Math.floor(index / 250)}.${1 + (index % 250)}`;
  const server = (tls ? createTlsServer : createServer)({ noDelay: true, ...tls }, (socket) => {
    let pending = '';
    log.peakSockets = Math.max(log.peakSockets, ++sockets);
    socket.on('close', () => sockets--).on('error', () => {});
    socket.on('data', (chunk) => {
      const heads = (pending + chunk.toString('latin1')).split('\r\n\r\n');
      pending = heads.pop();
      for (const request of heads) respond(socket, host, request.split(' ', 2)[1]);
    });
  });
  await once(server.listen({ host, port: 0, backlog: 4096 }), 'listening');
  return `${tls ? 'https' : 'http'}://${host}:${server.address().port}/`;
}

process.on('disconnect', () => process.exit());
process.on('message', () => {
  const { pages, times, peakSockets } = log;
  process.send({
    pages: pages.size,
    repeats: times.length - pages.size,
    busySeconds: (times.at(-1) - times[0] + latencyMs) / 1000,
    secondHalfSeconds: (times.at(-1) - times[times.length >> 1]) / 1000,
    peakSockets,
  });
  reset();
});
const homes = await Promise.all(Array.from({ length: hosts }, (_, index) => listen(index)));
process.send(saved ? savedFiles.map((_, n) => `${homes[0]}${n}/`) : homes);
