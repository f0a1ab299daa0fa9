import { expect, test } from 'vitest';
import { app, browsersOf, sharedBrowser } from './support.js';

const render = sharedBrowser();
const GOOD = app("fetch('/data').then((response) => response.text()).then(show)");

test('an endless script is ended, the rest of its page is read, and a page beside it is untouched', async () => {
  const [endless, repeating, good] = await Promise.all([
    render(`${app("show('before'); for (;;);")}<a href="/after">after</a>`, { timeoutMs: 2000 }),
    render(app("show('before'); setInterval(() => { for (;;); })"), { timeoutMs: 2000 }),
    render(GOOD, { routes: { '/data': 'done' } }),
  ]);
  expect(endless.shown).toMatch(/before.*href="\/after"/);
  expect(endless.facts.renderWarning).toBe('endless-script');
  expect(repeating.facts.renderWarning).toBe('endless-script');
  expect(good.shown).toContain('done');
  expect(good.facts).toEqual({ rendered: true });
});

test('a page with one endless script after another is a render-timeout', async () => {
  const rendered = await render('<script>for (;;);</script>'.repeat(20), { timeoutMs: 500 });
  expect(rendered).toMatchObject({ kind: 'failed', reason: 'render-timeout' });
});

test('a page that never comes to rest is read when its time is up', async () => {
  const script =
    "setInterval(() => root.appendChild(document.createElement('p')).append('x') || setTimeout(() => {}, 500 + Math.random()), 20)";
  const { shown, facts } = await render(app(script), { timeoutMs: 1500 });
  expect(shown).toContain('<p>x</p>');
  expect(facts.renderWarning).toBe('never-idle');
});

test('a page that asks without end gets 300 answers', async () => {
  const { asked, facts } = await render(app("for (let n = 0; n < 320; n++) fetch('/item/' + n)"));
  expect(asked).toHaveLength(300);
  expect(facts.renderWarning).toBe('request-limit');
});

/** A route that kills some of this file's own browser processes, on its first `times` requests. */
function killing(pick, times) {
  let left = times;
  return () => {
    if (left-- > 0) for (const { pid } of pick(browsersOf(process.pid))) process.kill(pid, 'SIGKILL');
    return 'done';
  };
}
const tabs = (processes) => processes.filter(({ args }) => args.includes('--type=renderer'));
const browser = (processes) => processes.filter(({ args }) => !args.includes('--type=')).slice(-1);

test.each([
  ['tab', tabs],
  ['browser', browser],
])('a page whose %s is killed is rendered again', async (_, pick) => {
  const { shown, asked } = await render(GOOD, { routes: { '/data': killing(pick, 1) } });
  expect(shown).toContain('done');
  expect(asked).toHaveLength(2);
});

test('a page that crashes its tab every time is a render-crash, and the next page is rendered', async () => {
  const crashed = await render(GOOD, { routes: { '/data': killing(tabs, 99) } });
  expect(crashed).toMatchObject({ kind: 'failed', reason: 'render-crash', detail: 'the tab crashed' });
  expect((await render(GOOD, { routes: { '/data': 'done' } })).shown).toContain('done');
});
