import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { onPath } from '../support/processes.js';
import { serveSite, typed } from '../support/site.js';
import { project } from '../support/trawl.js';

const inPackage = (name, path) => fileURLToPath(new URL(path, import.meta.resolve(name)));
const fonts = inPackage('playwright-core', 'lib/vite/recorder/assets');
const FONT = readFileSync(
  join(
    fonts,
    readdirSync(fonts).find((name) => name.endsWith('.ttf')),
  ),
);
const SERVICE_WORKER = readFileSync(inPackage('@webrecorder/wabac', 'sw.js'));

/** Serves the crawl's folder, in ranges too, beside the replay tool. */
function serveReplayer(folder) {
  function file({ url, headers }) {
    if (!/^\/(index\.cdxj|warc\/[\w.-]+)$/.test(url)) return { status: 404 };
    const body = readFileSync(join(folder, url));
    const [, start, end] = /bytes=(\d+)-(\d*)/.exec(headers.range ?? '') ?? [];
    if (start === undefined) return typed('application/octet-stream', body, { 'content-length': body.length });
    const part = body.subarray(+start, end ? +end + 1 : undefined);
    const range = `bytes ${start}-${+start + part.length - 1}/${body.length}`;
    return { status: 206, ...typed('application/octet-stream', part, { 'content-range': range }) };
  }
  return serveSite({ '/': '', '/sw.js': typed('text/javascript', SERVICE_WORKER), '*': file }, { host: '127.0.0.1' });
}

test('wabac.js replays a page with its styles and its font, from the index and from the WARC file alone', async () => {
  const site = await serveSite({
    '/': '<link rel=stylesheet href=/main.css><h1>Archived</h1>',
    '/main.css': typed('text/css', '@import "fonts.css"; h1 { color: rgb(1, 2, 3); font-family: Kept }'),
    '/fonts.css': typed('text/css', '@font-face { font-family: Kept; src: url(kept.ttf) }'),
    '/kept.ttf': typed('font/ttf', FONT),
  });
  const crawl = project();
  expect((await crawl.crawl(site.url, '--warc', '--assets')).code).toBe(0);
  const requests = site.log.length;

  const replayer = await serveReplayer(crawl.folder);
  const browser = await chromium.launch({
    executablePath: process.env.CHROME_PATH ?? onPath('chromium', 'chromium-browser', 'google-chrome'),
    args: ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  for (const [name, source] of Object.entries({ index: 'index.cdxj', warc: crawl.page(site.url).warc.file })) {
    await page.goto(replayer.url);
    await page.evaluate(
      async ([name, sourceUrl]) => {
        await navigator.serviceWorker.register('/sw.js');
        const { active } = await navigator.serviceWorker.ready;
        await new Promise((resolve, reject) => {
          navigator.serviceWorker.onmessage = ({ data }) => {
            if (data.error) reject(new Error(data.error));
            if (data.msg_type === 'collAdded') resolve();
          };
          active.postMessage({ msg_type: 'addColl', name, file: { sourceUrl } });
        });
      },
      [name, replayer.url + source],
    );
    // Outside a frame, wabac.js would send the browser on to ReplayWeb.page's own interface.
    await page.setContent(`<iframe src="${replayer.url}w/${name}/mp_/${site.url}"></iframe>`);
    const seen = await page.frames()[1].evaluate(async () => ({
      text: document.querySelector('h1')?.textContent,
      color: getComputedStyle(document.querySelector('h1') ?? document.body).color,
      fonts: (await document.fonts.load('1em Kept')).map(({ status }) => status),
    }));
    expect(seen, name).toEqual({ text: 'Archived', color: 'rgb(1, 2, 3)', fonts: ['loaded'] });
  }
  expect(site.log).toHaveLength(requests);
});
