import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { openWeb, read, serveBody, serveEndless } from './loopback.js';

const A = 'http://a.test/?x=1&y=2';
const urlset = (...urls) => `<urlset>${urls.map((url) => `<url><loc>${url}</loc></url>`).join('')}</urlset>`;

test.each([
  ['a bare ampersand', urlset(A, A)],
  [
    'prefixes and CDATA',
    `<s:urlset><s:url><i:loc>http://no.test/</i:loc><s:loc> <![CDATA[${A}]]></s:loc></s:url></s:urlset>`,
  ],
  ['gzip twice', gzipSync(gzipSync(urlset(A)))],
  ['text', `\uFEFF${A}\r\n\r\n`],
  ['RSS', `<rss><channel><link>http://no.test/</link><item><guid>${A}</guid></item></channel></rss>`],
  ['Atom', `<feed><entry><link rel="edit" href="/no"/><link href="${A}"/></entry></feed>`],
  ['a file that stops short', `<urlset><url><loc>${A}</loc></url><url><loc>http://a.test/ha`],
])('a sitemap is known by its content: %s', async (_, body) => {
  for (const purpose of ['sitemap', 'seed']) {
    for (const headers of [{}, { 'content-type': 'text/html' }, { 'content-type': 'text/plain' }]) {
      expect((await read(body, { purpose, headers })).sitemap).toEqual({ pages: [A], sitemaps: [], cut: false });
    }
  }
});

test('an index gives sitemaps, with or without loc', async () => {
  const index = '<sitemapindex><sitemap><loc>/1</loc></sitemap><sitemap> http://a.test/2 </sitemap></sitemapindex>';
  const { sitemap, capture } = await read(index, { purpose: 'seed', headers: {}, capture: 'all' });
  expect(sitemap.sitemaps).toEqual(['http://site.test/1', 'http://a.test/2']);
  expect(capture.body.toString()).toBe(index);
});

test.each([`Notes\n${A}\n`, '<?xml version="1.0"?><config/>', '', '\x1f'])(
  'the seed %j is a plain answer',
  async (body) => {
    const outcome = await read(body, { purpose: 'seed', headers: { 'content-type': 'text/plain' } });
    expect(outcome).toEqual({ kind: 'answer', status: 200, contentType: 'text/plain', bytes: 0 });
  },
);

test('a sitemap is cut at 50,000 URLs, whatever the page limit', async () => {
  const urls = Array.from({ length: 50_001 }, (_, i) => `http://a.test/${i}`);
  const { url } = await serveBody(gzipSync(gzipSync(urlset(...urls))), { 'content-encoding': 'gzip' });
  const { sitemap } = await openWeb({ maxBytes: 1000 }).get(url, { purpose: 'sitemap' });
  expect([sitemap.pages.length, sitemap.cut]).toEqual([50_000, true]);
});

test('an endless sitemap is cut at 50 MB', async () => {
  const { url } = await serveEndless({}, `${A}\n`.padEnd(1 << 20));
  expect((await openWeb().get(url, { purpose: 'sitemap' })).sitemap).toMatchObject({ pages: [A], cut: true });
});

test('a damaged gzip sitemap fails', async () => {
  expect((await read(gzipSync(urlset(A)).subarray(0, 30), { purpose: 'sitemap' })).reason).toBe('decode');
});
