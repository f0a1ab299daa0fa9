import { brotliCompressSync, constants, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { HTML, openWeb, serve, serveBody, serveEndless, serveRaw } from './loopback.js';

const PAGE = '<title>ok</title>';
const OK = { kind: 'answer', status: 200, page: { title: 'ok' } };
const HEAD = 'HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n';
const failed = (reason) => ({ kind: 'failed', reason });

test.each([
  ['gzip', gzipSync(PAGE), OK],
  ['x-gzip', gzipSync(PAGE).subarray(0, -8), OK],
  ['deflate', deflateSync(PAGE), OK],
  ['deflate', deflateRawSync(PAGE), OK],
  ['gzip, br', brotliCompressSync(gzipSync(PAGE)), OK],
  ['utf-8', PAGE, OK],
  ['gzip', PAGE, failed('decode')],
  ['gzip', gzipSync(Buffer.alloc(2e6)), failed('too-large')],
])('content coding %s, case %#', async (coding, body, outcome) => {
  const { url } = await serveBody(body, { ...HTML, 'content-encoding': coding });
  expect(await openWeb().get(url)).toMatchObject(outcome);
});

test.each([
  ['early hints', `HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n${HEAD}\r\n${PAGE}`, OK],
  ['large headers', `${HEAD}X: ${'x'.repeat(100_000)}\r\n\r\n${PAGE}`, OK],
  ['headers past the limit', `${HEAD}X: ${'x'.repeat(300_000)}\r\n\r\n`, failed('too-large')],
  ['no type', `HTTP/1.0 200 OK\r\n\r\n${PAGE}`, OK],
  ['a short body', `${HEAD}Content-Length: 99\r\n\r\n<p>`, { ...failed('truncated'), status: 200 }],
  ['cut chunks', `${HEAD}Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n9\r\n<p>`, failed('truncated')],
  ['a cut error page', 'HTTP/1.1 404 No\r\nContent-Length: 99\r\n\r\n', { kind: 'answer', status: 404, bytes: 99 }],
  ['no answer', '', failed('connect')],
  ['UTF-8 in Location', 'HTTP/1.1 302 X\r\nLocation: //a.test/\xC3\xBC#f\r\n\r\n', { to: 'http://a.test/%C3%BC' }],
  ['Retry-After in seconds', 'HTTP/1.1 429 X\r\nRetry-After: 2\r\n\r\n', { retryAfterMs: 2000 }],
  [
    'Retry-After as a date',
    'HTTP/1.1 503 X\r\nDate: Sun, 06 Nov 1994 08:49:37 GMT\r\nRetry-After: Sun Nov  6 08:49:40 1994\r\n\r\n',
    { retryAfterMs: 3000 },
  ],
])('%s', async (_, text, outcome) => {
  expect(await openWeb().get((await serveRaw(text)).url)).toMatchObject(outcome);
});

test.each([
  ['bare line feeds', `HTTP/1.1 200 OK\nContent-Type: text/html\nContent-Length: 17\n\n${PAGE}`],
  ['a folded header', `${HEAD}X: a\r\n b\r\nY: \x01\r\n\r\n${PAGE}`],
  ['an unasked 100', `HTTP/1.1 100 Continue\r\n\r\n${HEAD}\r\n${PAGE}`],
])('%s: a lenient second try works, and is remembered', async (_, text) => {
  const site = await serveRaw(text);
  const { get } = openWeb();
  expect(await get(site.url)).toMatchObject({ ...failed('protocol'), tryLenient: true });
  expect(await get(site.url, { lenient: true })).toMatchObject(OK);
  expect(await get(site.url)).toMatchObject(OK);
  expect(site.connections).toBe(3);
});

test('what is not HTTP fails for good on the second try', async () => {
  const outcome = await openWeb().get((await serveRaw('hello\r\n\r\n')).url, { lenient: true });
  expect([outcome.reason, outcome.tryLenient]).toEqual(['protocol', undefined]);
});

test('the deadline ends a body that stalls, and frees its socket', async () => {
  const site = await serve((_, response) => response.writeHead(200, HTML).write('<p>'));
  expect(await openWeb({ timeoutMs: 200 }).get(site.url)).toMatchObject(failed('timeout'));
  await expect.poll(() => site.sockets.size).toBe(0);
});

test.each([
  [HTML, Buffer.alloc(65_536)],
  [
    { ...HTML, 'content-encoding': 'deflate' },
    deflateRawSync(Buffer.alloc(1e6), { finishFlush: constants.Z_FULL_FLUSH }),
  ],
])('an endless page is too large: %j', async (headers, chunk) => {
  expect(await openWeb().get((await serveEndless(headers, chunk)).url)).toMatchObject(failed('too-large'));
});

test.each([
  ['none', 'page', 'video/mp4'],
  ['all', 'page', 'video/mp4'],
  ['none', 'seed', 'application/octet-stream'],
  ['all', 'seed', 'application/octet-stream'],
  ['none', 'page', undefined],
])('an endless file is a plain answer (capture %s, %s, %s)', async (capture, purpose, type) => {
  const site = await serveEndless(type ? { 'content-type': type } : {}, Buffer.alloc(65_536, 1));
  const { capture: record, spool, ...outcome } = await openWeb({ capture }).get(site.url, { purpose });
  expect([record?.truncated, spool?.bytes]).toEqual(capture === 'all' ? ['length', 1e8] : [undefined, undefined]);
  expect(outcome).toEqual({ kind: 'answer', status: 200, bytes: 0, contentType: type });
  await expect.poll(() => site.sockets.size).toBe(0);
});

test('connections are reused, after small error pages too', async () => {
  const site = await serve((request, response) => response.writeHead(request.url === '/' ? 200 : 404, HTML).end(PAGE));
  const { get } = openWeb();
  for (const path of ['', 'gone', '', 'gone']) await Promise.all([get(site.url + path), get(site.url + path)]);
  expect([site.requests.length, site.connections]).toEqual([8, 2]);
});

test('idle sockets are bounded over many hosts, and closing ends all', async () => {
  const site = await serve((request, response) => request.url === '/hang' || response.end());
  const web = openWeb({ concurrency: 3, resolve: [`*:${site.port}:127.0.0.1`] });
  for (let i = 0; i < 20; i++) await web.get(`http://h${i}.test:${site.port}/`);
  await expect.poll(() => site.sockets.size).toBeLessThanOrEqual(3);
  const hanging = web.get(`${site.url}hang`);
  await expect.poll(() => site.requests.length).toBe(21);
  await web.close();
  expect((await hanging).kind).toBe('failed');
  await expect.poll(() => site.sockets.size).toBe(0);
});

test('large pages beyond the memory budget all arrive', async () => {
  const { url } = await serveBody(PAGE.padEnd(4e6));
  const { get } = openWeb({ maxBytes: 5e6 });
  const outcomes = await Promise.all(Array.from({ length: 24 }, () => get(url)));
  expect(outcomes.map(({ bytes }) => bytes)).toEqual(Array(24).fill(4e6));
});

const credentials = {
  headers: [['X-Key', 'k']],
  user: 'a:b',
  cookieFile: '#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tmine\t1\r\n127.0.0.1\tFALSE\t/\tFALSE\t1\told\t1\n',
};

test('credentials go with trusted requests only, and into no capture or chain', async () => {
  const site = await serveBody('moved', { location: '/', 'set-cookie': 'theirs=2; Max-Age=60' }, 302);
  const { get } = openWeb({ credentials, capture: 'all' });
  const first = await get(site.url, { trusted: true });
  const second = await get(site.url, { cookies: first.cookies });
  expect(site.requests.map(({ headers }) => [headers['x-key'], headers.authorization, headers.cookie])).toEqual([
    ['k', 'Basic YTpi', 'mine=1'],
    [undefined, undefined, 'theirs=2'],
  ]);
  expect(second.cookies).toBe(first.cookies);
  expect(first.capture.body.toString()).toBe('moved');
  expect(first.cookies + first.capture.requestHeaders).not.toMatch(/mine|X-Key|Basic/);
});

test('chain cookies keep to their domain, path and scheme', async () => {
  const set = [
    'host=1',
    'wide=1; Domain=shop.test',
    'all=1; Domain=test',
    'p=1; Path=/p',
    's=1; Secure',
    'x=; Max-Age=0',
  ];
  const site = await serveBody('', { location: '/', 'set-cookie': set }, 302);
  const { get } = openWeb({ resolve: [`*:${site.port}:127.0.0.1`] });
  const at = (host, path = '/') => `http://${host}:${site.port}${path}`;
  const { cookies } = await get(at('www.shop.test'));
  for (const url of [at('www.shop.test', '/p/1'), at('www.shop.test', '/pp'), at('shop.test'), at('other.test')]) {
    await get(url, { cookies });
  }
  const sent = site.requests.slice(1).map(({ headers }) => headers.cookie);
  expect(sent).toEqual(['p=1; wide=1; host=1', 'wide=1; host=1', 'wide=1', undefined]);
});

test.each([
  ['gives a string', async () => new Response(PAGE), OK],
  ['throws', () => JSON.parse('{'), failed('connect')],
  ['ignores the signal', () => new Promise(() => {}), failed('timeout')],
])('a custom fetch that %s', async (name, fetch, outcome) => {
  const timeoutMs = name === 'ignores the signal' ? 20 : 20_000;
  expect(await openWeb({ fetch, timeoutMs }).get('http://site.test/')).toMatchObject(outcome);
});

test('a chain cookie returns to a host with a final dot, on a path with escapes', async () => {
  const site = await serveBody('', { location: '/', 'set-cookie': 'a=1; Path=/a%20b' }, 302);
  const { get } = openWeb({ resolve: [`*:${site.port}:127.0.0.1`] });
  const url = `http://shop.test.:${site.port}/a%20b/c`;
  await get(url, { cookies: (await get(url)).cookies });
  expect(site.requests[1].headers.cookie).toBe('a=1');
});
