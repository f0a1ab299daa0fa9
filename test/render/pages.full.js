import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { app, JS, sharedBrowser } from './support.js';

const render = sharedBrowser();
const text = '(url) => fetch(url).then((response) => response.text())';

describe('a page is read once it is ready', () => {
  const routes = {
    '/first': '/second',
    '/second': () => delay(300, 'done'),
    '/moved': { status: 302, headers: { location: '/second' } },
    '/chunk.js': { headers: JS, body: 'export default "done"' },
    '/worker.js': { headers: JS, body: `(${text})('/second').then(postMessage)` },
  };
  test.each([
    ['a chain of requests', `const text = ${text}; text('/first').then(text).then(show)`],
    ['a redirected request', `(${text})('/moved').then(show)`],
    ['a lazy module', `import('/chunk.js').then((module) => show(module.default))`],
    ["a worker's request", `new Worker('/worker.js').onmessage = ({ data }) => show(data)`],
    ['a timer', `setTimeout(() => show('done'), 800)`],
    ['a request after a timer', `setTimeout(() => (${text})('/second').then(show), 300)`],
    ['dialogs', `alert(1); confirm(2); prompt(3); onbeforeunload = () => 'stay'; show('done')`],
    ['a ticking clock', `show('done<p id=clock></p>'); setInterval(() => { clock.textContent = Date.now() }, 10)`],
    ['a timer that sets itself again', `show('done'); (function tick() { setTimeout(tick, 100) })()`],
    ['an event stream', `new EventSource('/events'); show('done')`],
    ['a reload', `location.reload(); setTimeout(() => show('done'), 100)`],
    ['a link to another program', `location.href = 'app://open'; setTimeout(() => show('done'), 100)`],
    ['a navigation to a file', `location.href = 'file:///no/such/file'; setTimeout(() => show('done'), 100)`],
    ['a long timer', `setTimeout(() => show('late'), 60000); show('done')`],
  ])('despite %s', async (_, script) => {
    const { shown, facts } = await render(app(script), { routes });
    expect(shown).toContain('<div id="root">done');
    expect(facts).toEqual({ rendered: true });
  });

  test('a page that polls gets two answers, even if it puts the time in the URL', async () => {
    const script = `show('done'); (async () => { for (;;) await (${text})('/news?t=' + Date.now()) })()`;
    const { facts, asked } = await render(app(script), { routes: { '/news': 'none' } });
    expect(facts).toEqual({ rendered: true });
    expect(asked).toHaveLength(2);
  });

  test('equal requests at once are one request, and no polling', async () => {
    const script = `Promise.all([1, 2, 3, 4].map(() => (${text})('/second'))).then(show)`;
    const { shown, asked } = await render(app(script), { routes });
    expect(shown).toContain('done,done,done,done');
    expect(asked).toEqual(['GET /second']);
  });

  test("the wait for a host's limits is not the page's time", async () => {
    const slow = { '/slow': () => delay(3500, 'done') };
    const { shown, facts } = await render(app(`(${text})('/slow').then(show)`), { routes: slow, timeoutMs: 3000 });
    expect(shown).toContain('done');
    expect(facts).toEqual({ rendered: true });
  });
});

test('open shadow roots are read in place, with what their slots show, and noscript is not', async () => {
  const script = `card.attachShadow({ mode: 'open' }).innerHTML = '<h1>inside</h1><slot name=a></slot><slot name=b>spare</slot>'`;
  const body = '<div id=card><i slot=a>given</i><b slot=none>hidden</b></div><noscript>Enable JavaScript</noscript>';
  const { shown } = await render(app(script, body));
  expect(shown).toContain('<div id="card"><h1>inside</h1><i slot="a">given</i>spare</div></body>');
});

test('--wait-for lets a page poll until the selector matches, and names one that never does', async () => {
  let polls = 0;
  const routes = { '/job': () => (++polls < 5 ? '' : '<p class=result>done</p>') };
  const page = app(`const poll = () => (${text})('/job').then((html) => (html ? show(html) : poll())); poll()`);
  expect((await render(page, { routes, waitFor: '.result' })).shown).toContain('done');
  const lacking = await render(app("show('other')"), { waitFor: '.result', timeoutMs: 1000 });
  expect(lacking.shown).toContain('other');
  expect(lacking.facts.renderWarning).toBe('wait-for');
  await expect(render(page, { waitFor: 'p[' })).rejects.toThrow("--wait-for 'p[' is not a CSS selector");
});

test('--scroll loads an endless list that many times, and stops at the end of a short one', async () => {
  const list = (length) =>
    app(
      `const more = () => (${text})('/more').then((html) => root.insertAdjacentHTML('beforeend', html));
      new IntersectionObserver(([end]) => end.isIntersecting && root.children.length < ${length} && more()).observe(end)`,
      '<p id=end>end</p>',
    );
  const routes = { '/more': '<article style="height: 2000px"></article>' };
  expect((await render(list(99), { routes, scroll: 4 })).shown.match(/<article/g)).toHaveLength(5);
  expect((await render(list(2), { routes, scroll: 1000 })).shown.match(/<article/g)).toHaveLength(2);
});

test('images and fonts are fetched only for a screenshot, which shows the whole page', async () => {
  const page = app(
    '',
    '<style>@font-face { font-family: f; src: url(/f.woff2) } body { margin: 0; height: 1500px; font-family: f }</style>' +
      'text<img src=/a.png><video src=/v.mp4 autoplay></video><iframe src=/frame></iframe>',
  );
  expect((await render(page)).asked).toEqual([]);
  const { asked, screenshot } = await render(page, { screenshot: true });
  expect(asked.sort()).toEqual(['GET /a.png', 'GET /f.woff2']);
  expect([screenshot.toString('latin1', 1, 4), screenshot.readUInt32BE(16), screenshot.readUInt32BE(20)]).toEqual([
    'PNG',
    1280,
    1500,
  ]);
});

test.each([
  ["location.href = '/next#/route'", 'http://site.test/next#/route'],
  ["setTimeout(() => location.replace('http://other.test/'), 200)", 'http://other.test/'],
  ['setTimeout(() => history.back(), 100)', 'about:blank'],
])('%s is a navigation, which the browser does not follow', async (script, to) => {
  expect(await render(app(script))).toMatchObject({ kind: 'navigated', to, asked: [] });
});

test('no form is submitted, and nothing is put or deleted', async () => {
  const script = `get.submit(); post.submit(); get.requestSubmit(); send.click();
    fetch('/item', { method: 'DELETE' }).catch(() => show('done')); navigator.sendBeacon('/beacon', 'x')`;
  const body =
    '<form id=get action=/get></form><form id=post method=post action=/post><button id=send></button></form>';
  const { shown, asked, facts } = await render(app(script, body));
  expect(shown).toContain('done');
  expect(asked).toEqual([]);
  expect(facts.unloaded).toEqual([{ url: 'http://site.test/item', reason: 'refused' }]);
});

test('nothing that a page stores reaches the next page', async () => {
  const page = app(`(async () => {
    const databases = await indexedDB.databases();
    const found = [document.cookie, localStorage.a, sessionStorage.a, name, databases[0]?.name].filter(Boolean);
    const store = () => { document.cookie = 'a=1'; localStorage.a = sessionStorage.a = name = 'kept' };
    store();
    onpagehide = store;
    indexedDB.open('kept').onsuccess = () => show('found: [' + found + ']<p class=end></p>');
  })()`);
  for (const url of ['http://site.test/#/a', 'http://site.test/#/b', 'http://other.test/']) {
    expect((await render(page, { url, waitFor: '.end' })).shown).toContain('found: []');
  }
});

test('a page whose policy sandboxes it is still read', async () => {
  const { shown, facts } = await render('<h1>done</h1>', { headers: { 'content-security-policy': 'sandbox' } });
  expect(shown).toContain('done');
  expect(facts).toEqual({ rendered: true });
});

test('a rendered page over --max-bytes is too large', async () => {
  const rendered = await render(app("show('x'.repeat(5000))"), { maxBytes: 4000 });
  expect(rendered).toMatchObject({ kind: 'failed', reason: 'too-large' });
});
