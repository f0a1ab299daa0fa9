import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { handlerFile, jobOf, keeping, scratchFolder } from './keeping.js';

/** The selector takes hours on the deep page, and no time on an ordinary one. */
const HANGING_SELECTOR = 'slow=div:has(div:has(div:has(div:has(div:has(b:contains(x) + i)))))';
const DEEP_PAGE = `<a href="/next">next</a>${'<div>'.repeat(400)}`;

test('a step that passes the limit is named, and the page keeps its links and other content', async () => {
  const extract = [HANGING_SELECTOR];
  const { processor, keep } = await keeping({ extract, markdown: true, warc: true, threads: 1, processTimeoutMs: 500 });
  const [hung, queued] = await Promise.all([processor.process(jobOf(DEEP_PAGE)), keep('<p>plain')]);
  expect(hung).toMatchObject({
    handlerError: '--extract: still busy after 0.5 s',
    page: { links: [{ url: 'https://shop.test/next' }] },
    markdown: expect.stringContaining('[next]'),
    warc: { bytes: expect.any(Uint8Array), responseLength: expect.any(Number) },
  });
  expect(queued).toEqual({ data: { slow: null }, markdown: expect.any(String), warc: expect.any(Object) });
});

test('a crawl whose pages all hang holds up no other, and abandon gives them up', async () => {
  const { processor, open } = await keeping({ extract: [HANGING_SELECTOR], threads: 1, processTimeoutMs: 3_600_000 });
  const hung = [1, 2, 3].map(() => processor.process(jobOf(DEEP_PAGE)));
  const other = await open('other', { extract: ['p=p'] });
  expect(await other.keep('<p>plain')).toEqual({ data: { p: 'plain' } });
  processor.abandon();
  expect(await Promise.all([...hung, processor.process(jobOf(''))])).toEqual(Array(4).fill(undefined));
});

test('a small body that holds a large page is read whole, up to --max-bytes', async () => {
  const { processor } = await keeping({ maxBytes: 4_000_000 });
  const jobWith = (spaces) => jobOf('', { body: gzipSync(`${' '.repeat(spaces)}<a href=/end>`), codings: ['gzip'] });
  expect((await processor.process(jobWith(3_000_000))).page.links).toMatchObject([{ url: 'https://shop.test/end' }]);
  expect(await processor.process(jobWith(5_000_000))).toMatchObject({ kind: 'failed', reason: 'too-large' });
});

test("a handler file's pages overlap and share its state, which outlasts their faults", async () => {
  const saved = join(scratchFolder(), 'count');
  const handler = await handlerFile(`
    import { writeFileSync } from 'node:fs';
    let count = 0;
    let release;
    const bothBegun = new Promise((resolve) => (release = resolve));
    process.on('exit', () => writeFileSync(${JSON.stringify(saved)}, String(count)));
    export default async ({ response: { text } }) => {
      const n = ++count;
      if (text === 'timer') setTimeout(() => { throw new Error('late'); });
      if (text === 'timer' || text === 'never') await new Promise(() => {});
      if (n === 2) release();
      await bothBegun;
      return { n };
    };`);
  const { keep, processing } = await keeping({ handler, threads: 4, processTimeoutMs: 500 });
  expect(await Promise.all([keep(''), keep('')])).toEqual([{ data: { n: 1 } }, { data: { n: 2 } }]);
  expect(await keep('timer')).toEqual({ handlerError: 'handler: late' });
  expect(await keep('never')).toEqual({ handlerError: 'handler: no result after 0.5 s' });
  expect(await keep('')).toEqual({ data: { n: 5 } });
  expect(existsSync(saved)).toBe(false);
  await processing.close();
  expect(readFileSync(saved, 'utf8')).toBe('5');
});

test.each([
  ['loops after an await', 'for (;;);', 'still busy after 0.5 s'],
  ['calls process.exit', 'process.exit(3);', 'called process.exit(3)'],
])('a handler file that %s costs only its own page', async (_, fault, reason) => {
  const handler = await handlerFile(`export default async ({ response: { text } }) => {
    await new Promise((resolve) => setTimeout(resolve, text === 'bad' ? 1 : 50));
    if (text === 'bad') { ${fault} }
    return text;
  };`);
  const { keep } = await keeping({ handler, processTimeoutMs: 500 });
  expect(await Promise.all([keep('before'), keep('bad'), keep('after')])).toEqual([
    { data: { value: 'before' } },
    { handlerError: `handler: ${reason}` },
    { data: { value: 'after' } },
  ]);
});

test("a handler's lack of descriptors is waited out", async () => {
  const handler = await handlerFile(`let tries = 0;
    export default () => {
      if (++tries === 1) throw Object.assign(new Error('too many open files'), { code: 'EMFILE' });
      return { tries };
    };`);
  const { keep } = await keeping({ handler });
  expect(await keep('')).toEqual({ data: { tries: 2 } });
});

test("a crawl's large pages take turns, and do not hold up its small ones", async () => {
  const { processor } = await keeping({ extract: [HANGING_SELECTOR], threads: 3, processTimeoutMs: 500 });
  const large = `${DEEP_PAGE}<!--${' '.repeat(3_000_000)}-->`;
  const endOf = (html) => processor.process(jobOf(html)).then(() => performance.now());
  const [first, second, small] = await Promise.all([large, large, '<p>plain'].map(endOf));
  // Each large page runs until its limit.
  expect(Math.abs(second - first)).toBeGreaterThan(500);
  expect(small).toBeLessThan(Math.max(first, second));
});

test('a large page gives its content like any other', async () => {
  const { keep } = await keeping({ extract: ['p=p'], markdown: true, warc: true });
  expect(await keep(`<!--${' '.repeat(3_000_000)}--><p>last`)).toMatchObject({
    data: { p: 'last' },
    markdown: expect.any(String),
    warc: expect.any(Object),
  });
});
