import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { createNetwork } from '@trawl/web';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { HTML, listen, serve, serveBody } from './loopback.js';

const SETTINGS = {
  userAgent: 'trawl/1.0',
  timeoutMs: 20_000,
  maxBytes: 20e6,
  insecure: false,
  resolve: [],
  credentials: { headers: [], seedUsers: {} },
  assets: false,
  capture: 'none',
};
const REQUEST = { purpose: 'page', trusted: false, allowPrivate: true };

/** Gives a function that opens one crawl's `fetch` on a shared network. */
function openNetwork(options) {
  const network = createNetwork({ concurrency: 8, machine: { env: {} }, ...options });
  onTestFinished(() => network.close());
  return (settings) => {
    const web = network.web({ ...SETTINGS, ...settings });
    return (url) => web.fetch({ ...REQUEST, url });
  };
}

test('crawls share idle sockets, unless they resolve names differently', async () => {
  const site = await serveBody('');
  const crawl = openNetwork();
  await crawl()(site.url);
  await crawl({ userAgent: 'other' })(site.url);
  expect(site.connections).toBe(1);
  await crawl({ resolve: ['a.test:80:127.0.0.1'] })(site.url);
  expect(site.connections).toBe(2);
});

test("an insecure crawl's socket and TLS session never serve another crawl", async () => {
  const pem = (name) => readFileSync(new URL(`certificates/${name}.pem`, import.meta.url));
  const { port } = await listen(
    createServer({ key: pem('test-only-key'), cert: pem('expired') }, (_, out) => out.end()),
  );
  const crawl = openNetwork();
  expect((await crawl({ insecure: true })(`https://127.0.0.1:${port}/`)).status).toBe(200);
  expect((await crawl()(`https://127.0.0.1:${port}/`)).reason).toBe('tls');
});

test('a host is reached at its second address when the first refuses', async () => {
  const { port } = await serveBody('');
  const get = openNetwork()({ resolve: [`two.test:${port}:127.0.0.2,127.0.0.1`] });
  expect((await get(`http://two.test:${port}/`)).status).toBe(200);
});

test('compressed pages count at their decoded size, and a stuck crawl holds up no other', async () => {
  const wire = gzipSync(Buffer.alloc(5e6, 'a'));
  const site = await serveBody(wire, { ...HTML, 'content-encoding': 'gzip' });
  const crawl = openNetwork();
  const stuck = crawl();
  const held = [];
  const all = Array.from({ length: 20 }, async () => held.push(await stuck(site.url)));
  await expect.poll(() => [site.requests.length, held.length], { timeout: 10_000 }).toEqual([20, 6]);

  const other = crawl();
  await Promise.all(Array.from({ length: 20 }, async () => (await other(site.url)).release()));
  expect(held).toHaveLength(6);
  expect([held[0].raw.codings, held[0].raw.body.length]).toEqual([['gzip'], wire.length]);

  for (const outcome of held) outcome.release();
  await Promise.all(all.map(async (arrived) => held[(await arrived) - 1].release()));
  expect(held.map(({ status }) => status)).toEqual(Array(20).fill(200));
});

test("waiting for memory is not the server's time", async () => {
  const large = await serveBody(gzipSync(Buffer.alloc(40e6)), { ...HTML, 'content-encoding': 'gzip' });
  const plain = await serveBody(Buffer.alloc(1e6));
  const hanging = await serve(() => {});
  const crawl = openNetwork();
  const get = crawl({ maxBytes: 50e6, timeoutMs: 700 });
  const first = await get(large.url);
  let arrived = false;
  const second = get(plain.url).finally(() => (arrived = true));
  expect((await crawl({ timeoutMs: 1000 })(hanging.url)).reason).toBe('timeout');
  expect(arrived).toBe(false);
  first.release();
  expect((await second).bytes).toBe(1e6);
});

test('a stalled event loop does not turn an answer into a timeout', async () => {
  const site = await serve((_, response) => {
    response.writeHead(200, HTML).end(Buffer.alloc(500_000));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 800);
  });
  expect(await openNetwork()({ timeoutMs: 500 })(site.url)).toMatchObject({ kind: 'answer', bytes: 500_000 });
});

test.each([
  ['ENOBUFS', 'overload'],
  ['EADDRNOTAVAIL', 'overload'],
  ['ECONNREFUSED', 'failed'],
])('%s gives %s', async (code, kind) => {
  const cause = Object.assign(new Error(code), { code, address: '127.0.0.1' });
  const fetch = () => Promise.reject(new TypeError('fetch failed', { cause }));
  expect((await openNetwork({ fetch })()('http://site.test/')).kind).toBe(kind);
});

test('without descriptors, sockets and lookups give an overload, and work again afterwards', async () => {
  const { port } = await serveBody('');
  const program = `
    import { closeSync, openSync } from 'node:fs';
    const { createNetwork } = await import(process.argv[1]);
    const systemLookup = async () => (closeSync(openSync('/dev/null')), ['127.0.0.1']);
    const disguised = () => systemLookup().catch(() => Promise.reject(new Error('getaddrinfo ENOTFOUND')));
    const network = createNetwork({ concurrency: 8, machine: { env: {}, systemLookup: disguised } });
    const web = network.web(${JSON.stringify(SETTINGS)});
    const get = async (host) => (await web.fetch({ ...${JSON.stringify(REQUEST)}, url: 'http://' + host + ':${port}/' })).kind;
    const kinds = [await get('first')];
    const files = [];
    const exhaust = () => { try { for (;;) files.push(openSync('/dev/null')); } catch {} };
    for (const host of ['127.0.0.1', 'second']) {
      exhaust();
      kinds.push(await get(host));
    }
    files.forEach((file) => closeSync(file));
    kinds.push(await get('second'));
    await network.close();
    console.log(kinds.join());`;
  const script = 'ulimit -n 128 && exec "$0" --input-type=module -e "$1" "$2"';
  const { stdout } = await promisify(execFile)('sh', ['-c', script, process.execPath, program, await bundleNetwork()]);
  expect(stdout.trim()).toBe('answer,overload,overload,answer');
});

/** Node 20 cannot import TypeScript. The bundle lies in the repository so that it finds the dependencies. */
async function bundleNetwork() {
  const folder = mkdtempSync(fileURLToPath(new URL('.bundle-', import.meta.url)));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const outfile = join(folder, 'network.mjs');
  const entry = fileURLToPath(new URL('../../packages/web/src/network.ts', import.meta.url));
  await build({ entryPoints: [entry], outfile, bundle: true, platform: 'node', format: 'esm' });
  return outfile;
}
