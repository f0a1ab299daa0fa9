import { brotliCompressSync, deflateRawSync, gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { LEAF, links, many, typed } from '../../support/site.js';

const latin1 = (text) => Buffer.from(text, 'latin1');
const raw = (text) => (_, __, response) => void response.socket.end(text);

export default {
  'links are found and resolved as a browser does it': ({ a }) => ({
    site: {
      '/': links('/docs/v2/intro/', '/spaces', '/quotes', '/decoys', '/bad', '/refresh', '/frames'),
      '/docs/v2/intro/': '<base href="/docs/"><a href="index">',
      '/spaces': links(`  ${a}/s1 `, '\t/s2\n', '/s\n3', '/s 4'),
      '/quotes': `<A HREF="/q1">1</A><a href=/q2/>2</a><a title='a>b'\nhref='/q3'>3</a>`,
      '/decoys': `<script>"<a href=/n1>"</script><!--<a href=/n2>--><textarea><a href=/n3></textarea>
        &lt;a href=/n4&gt;<template><a href=/n5></a></template><a href=/real>`,
      '/bad': links('/b1', 'http://[host]/', 'https://', 'javascript:go()', 'mailto:a@b.test', '/b2'),
      '/refresh': '<meta content="2; URL=/refreshed" http-equiv=Refresh>',
      '/refreshed': '<meta http-equiv=refresh content=60>',
      '/frames': '<iframe src=/f1></iframe><map><area href=/f2></map><img src=/n6><link rel=stylesheet href=/n7>',
      '*': LEAF,
    },
    requests: [
      ...['/', '/docs/v2/intro/', '/spaces', '/quotes', '/decoys', '/bad', '/refresh', '/frames', '/docs/index'],
      ...['/s1', '/s2', '/s3', '/s%204', '/q1', '/q2/', '/q3', '/real', '/b1', '/b2', '/refreshed', '/f1', '/f2'],
    ],
  }),

  'a query is sent as it was written, in the charset of its page': () => ({
    site: {
      '/': links('/t?/forum/3/', '/t?raw', '/t?raw#end', '/t?b=2&amp;a=1+1', '/western', '/cyrillic'),
      '/western': typed('text/html; charset=iso-8859-1', latin1(links('/cr\xE8me?q=br\xFBl\xE9e', '/t?q=%FB'))),
      '/cyrillic': typed('text/html', latin1('<meta charset=windows-1251><title>\xCC\xE8\xF0</title><a href=/\xEC>')),
      '*': LEAF,
    },
    requests: [
      ...['/', '/t?/forum/3/', '/t?raw', '/t?b=2&a=1+1', '/western', '/cyrillic'],
      ...['/cr%C3%A8me?q=br%FBl%E9e', '/t?q=%FB', '/%D0%BC'],
    ],
    pages: { '/cyrillic': { title: 'Мир' } },
  }),

  'odd codings and sloppy servers give their links': () => ({
    site: {
      '/': links('/stacked', '/deflate', '/bare-lf', '/folded', '/hints'),
      '/stacked': typed('text/html', gzipSync(brotliCompressSync(links('/1'))), { 'content-encoding': 'br, gzip' }),
      '/deflate': typed('text/html', deflateRawSync(links('/2')), { 'content-encoding': 'deflate' }),
      '/bare-lf': raw(`HTTP/1.1 200 OK\nContent-Type: text/html\nConnection: close\n\n${links('/3')}`),
      '/folded': raw(
        `HTTP/1.1 200 OK\r\nX-A: a\r\n b\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n${links('/4')}`,
      ),
      '/hints': (_, __, response) => {
        response.writeEarlyHints({ link: '</a.css>; rel=preload' });
        return links('/5');
      },
      '*': LEAF,
    },
    report: { ok: 11, errors: 0 },
  }),

  'a body that is cut, endless, damaged or too large fails by name and holds nothing up': () => ({
    options: { timeout: '1s', retries: 0, concurrency: 1, maxBytes: '100KB' },
    site: {
      '/': links('/cut', '/drip', '/damaged', '/huge', '/video', '/whole'),
      '/cut': raw(`HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 900\r\n\r\n${links('/never')}`),
      '/drip': (_, __, response) => {
        response.writeHead(200, { 'content-type': 'text/html' });
        const drip = setInterval(() => response.write('.'), 50);
        response.on('close', () => clearInterval(drip));
      },
      '/damaged': typed('text/html', Buffer.concat([gzipSync('x').subarray(0, 10), Buffer.alloc(40, 255)]), {
        'content-encoding': 'gzip',
      }),
      '/huge': typed('text/html', gzipSync(' '.repeat(200_000)), { 'content-encoding': 'gzip' }),
      '/video': (_, __, response) => void response.writeHead(200, { 'content-type': 'video/mp4' }).write('x'),
      '/whole': LEAF,
    },
    pages: {
      '/cut': { outcome: 'failed', reason: 'truncated' },
      '/drip': { outcome: 'failed', reason: 'timeout', attempts: 1 },
      '/damaged': { outcome: 'failed', reason: 'decode' },
      '/huge': { outcome: 'failed', reason: 'too-large' },
      '/video': { outcome: 'ok' },
      '/whole': { outcome: 'ok' },
      '/never': null,
    },
  }),

  'URLs of 8 KB that differ only at the end are two pages, and a longer one is a trap': ({ a }) => {
    const [one, two] = ['1', '2'].map((end) => `/${'x'.repeat(8190 - a.length)}${end}`);
    return {
      site: { '/': links(one, two, `${one}0`), [one]: links(two, '/after'), '*': LEAF },
      requests: ['/', one, two, '/after'],
      pages: { '/after': { from: a + one }, [`${one}0`]: { outcome: 'skipped', reason: 'trap' } },
    };
  },

  'paths that grow without end are cut off, and honest repeats are not': () => ({
    site: {
      '/': links('/blog/', '/wiki/x/', '/tiles/1/1/1/1/1'),
      '*': ({ url }) =>
        url.startsWith('/blog/') ? links('shop.test/') : url.startsWith('/wiki/') ? links('a/b/') : LEAF,
    },
    pages: { '/tiles/1/1/1/1/1': { outcome: 'ok' } },
    report: { state: 'finished', byReason: { trap: 2 } },
    also: ({ pages }) => expect(pages.length).toBeLessThan(15),
  }),

  'a page with thousands of links is settled whole': () => ({
    options: { depth: 0 },
    site: { '/': links(...many(20_000, (n) => `/p${n}`)) },
    requests: ['/'],
    report: { stoppedBy: 'depth', remaining: 20_000 },
  }),
};
