import { describe, expect, test } from 'vitest';
import { markdownHashOf, textOfMarkdownFile } from '../../packages/core/src/index.ts';
import { mainContent } from '../../packages/documents/src/markdown/main-content/index.ts';
import { decide } from '../../packages/documents/src/markdown/main-content/model/decide.ts';
import { describeBlocks, FEATURE_COUNT } from '../../packages/documents/src/markdown/main-content/model/features.ts';
import { Network, parseWeights } from '../../packages/documents/src/markdown/main-content/model/network.ts';
import { outlineFor } from '../../packages/documents/src/markdown/main-content/model/suitable.ts';
import { WEIGHTS } from '../../packages/documents/src/markdown/main-content/model/weights.ts';
import { findAges } from '../../packages/documents/src/text/ages.ts';
import { withSubstitutes } from '../../packages/documents/src/text/substitutes.ts';
import { parseTree } from '../../packages/documents/src/tree/parse.ts';
import { DEFAULTS, train } from '../../scripts/main-content/descent.mjs';
import { jobOf, keeping } from './keeping.js';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('');
const SENTENCES = 'Die Flut kommt zweimal am Tag, und die Boote im Hafen steigen und sinken mit ihr. '.repeat(4);

/** A news page whose classes and headings mean nothing to the rules. */
const news = ({ teaser = 'Anderswo', after = '' } = {}) => `<!doctype html><html lang="de"><title>Gezeiten</title>
  <nav>${times(12, (index) => `<a class="n${index}" href="/${index}">Ressort</a>`)}</nav>
  <main><h1>Gezeiten</h1>${after}
    <figure class="bild"><img src="/hafen.jpg" alt="Hafen"><figcaption>Foto: © Hafenamt / dpa</figcaption></figure>
    ${times(4, (index) => `<p>Absatz${index} ${SENTENCES}</p>`)}<h2>Bei Ebbe</h2>
    ${times(4, (index) => `<p>Absatz${index + 4} ${SENTENCES}</p>`)}
    <div class="weiter"><h3>Das könnte Sie auch interessieren</h3><div class="reihe">${times(
      3,
      (index) => `<div class="anriss"><h4><a href="/a${index}">${teaser} gibt es Neues vom Deich ${index}</a></h4>
        <p>Was die Leute hinter dem Deich Nummer ${index} in diesem Winter erwartet und warum …</p></div>`,
    )}</div></div></main>`;

async function reader(settings) {
  const { processor } = await keeping({ markdown: true, ...settings });
  return (html, { url, ...job } = {}) => processor.process({ ...jobOf(html, url && { url }), ...job });
}

describe('the model', () => {
  test('leaves out teasers and a credit in German, and keeps the text, its headings and its picture', async () => {
    const { markdown } = await (await reader())(news());
    expect(markdown).toMatch(/# Gezeiten.*hafen\.jpg.*Absatz3.*## Bei Ebbe.*Absatz7/s);
    expect(markdown.match(/Absatz/g)).toHaveLength(8);
    expect(markdown).not.toMatch(/Deich|interessieren|Hafenamt/);
  });

  test('leaves documentation, mathematics, a page without a template and a chosen part alone', async () => {
    const read = await reader();
    expect((await read(news(), { url: 'https://shop.test/docs/tides' })).markdown).toContain('Anderswo');
    expect((await read(news({ after: '<div class="math">x = 1</div>' }))).markdown).toContain('Anderswo');
    expect((await read(news().replace(/ class="\w+"/g, ''))).markdown).toContain('Anderswo');
    expect((await (await reader({ content: 'main' }))(news())).markdown).toContain('Anderswo');
  });

  test('keeps a price near the title', async () => {
    const after = '<div class="info-label"><a href="/abo">49 € | 2026</a></div>';
    const read = await reader();
    expect((await read(news({ after }))).markdown).toContain('49 €');
    expect((await read(news({ after: after.replace('€', 'x') }))).markdown).not.toContain('49 x');
  });

  test('takes no words out of a sentence, whatever their tag', async () => {
    const after =
      '<p>Das Bild ist von <x-credit class="image-source">Foto: © Lotse / dpa</x-credit> und zeigt die Mole.</p>';
    const { markdown } = await (await reader())(
      news().replace('<h2>', `${after.replace('</p>', `${SENTENCES}</p>`)}<h2>`),
    );
    expect(markdown).toContain('von Foto: © Lotse / dpa und');
  });

  test('is told the same of a page whatever its adverts, ages and indentation', () => {
    const featuresOf = (html) => {
      const page = { url: 'https://news.test/a', title: 'Gezeiten' };
      const { roots, context } = mainContent(parseTree(Buffer.from(html)), page);
      const outline = withSubstitutes(findAges(roots, 'de'), () => outlineFor(context));
      const rows = [];
      const everyBlock = outline.blocks.map(() => true);
      describeBlocks(outline, context, everyBlock, (row) => rows.push([...row]));
      return rows;
    };
    const advert = (words) => `<div class="ad"><a href="/ad"><img src="/ad.png">${words}</a></div>`;
    const rows = featuresOf(news());
    expect(rows).toHaveLength(18);
    expect(featuresOf(news({ after: advert('Jetzt 9 € sparen') }))).toEqual(rows);
    expect(featuresOf(news().replace('</h4>', `</h4>${advert('Neu')}`))).toEqual(rows);
    expect(featuresOf(news().replace('<main>', `<aside><p>${SENTENCES}</p></aside><main>`))).toEqual(rows);
    expect(featuresOf(news().replaceAll('<p>', '\n  <p>\n    '))).toEqual(rows);
    const aged = (age) => featuresOf(news({ after: `<div>vor ${age}</div>` }));
    expect(aged('3 Stunden')).toEqual(aged('12 Tagen'));
    expect(featuresOf(news({ teaser: 'Woanders und weit weg' }))).not.toEqual(rows);
  });

  test('has a weight for each feature', () => {
    const { inputs, biases } = parseWeights(WEIGHTS);
    expect(inputs.length).toBe(FEATURE_COUNT * biases.length);
  });

  test('hides no change', async () => {
    const read = await reader();
    const [before, after] = [await read(news()), await read(news({ teaser: 'Woanders' }))];
    expect(after.markdownHash).toBe(before.markdownHash);
    expect(after.contentHash).not.toBe(before.contentHash);
  });

  test('does not trim a stored text until the site changes it', async () => {
    const read = await reader();
    const stored = await read(news(), { url: 'https://shop.test/docs/' });
    const again = await read(news(), { untrimmedHash: stored.markdownHash });
    expect(markdownHashOf(textOfMarkdownFile(again.markdown))).toBe(stored.markdownHash);
    expect(again.markdownHash).toBe(stored.markdownHash);
    // The round after that compares by this hash.
    expect(again.stableHash).toBe((await read(news())).stableHash);

    const edited = await read(news().replace('Absatz2', 'Neu'), { untrimmedHash: stored.markdownHash });
    expect(edited.markdown).toContain('Neu');
    expect(edited.markdown).not.toContain('Anderswo');
  });
});

describe('the edges of the Markdown', () => {
  const wiki = (label, text = '<h1>The saw</h1><p>It hangs by the window.</p>') =>
    `<title>The saw [Workshop]</title><main><div class="pad"><div class="label"><span>${label}</span></div>
      <div class="page">${text}</div><hr class="end"></div></main>`;
  const textOf = async (html, settings) => {
    const { markdown } = await (await reader(settings))(html, { url: 'https://wiki.test/page?id=tools:saw' });
    return textOfMarkdownFile(markdown).trim();
  };

  test("have neither the page's id nor a rule", async () => {
    expect(await textOf(wiki('tools:saw'))).toBe('# The saw\n\nIt hangs by the window.');
    expect(await textOf('<hr><p>One</p><hr><p>Two</p><div><hr></div><hr>')).toBe('One\n\n---\n\nTwo');
  });

  test('keep a label that says something else, the only name of a page, and all that the user chose', async () => {
    expect(await textOf(wiki('Broken'))).toMatch(/^Broken/);
    expect(await textOf(wiki('saw', '<p>It hangs by the window.</p>'))).toMatch(/^saw/);
    expect(await textOf(wiki('tools:saw'), { content: 'main' })).toMatch(/^tools:saw.*---$/s);
  });
});

describe('whatever the model says', () => {
  const block = (level = 0, isProtected = false) => ({ text: 100, level, isProtected });

  test('about a third of the text goes at most, the least likely first', () => {
    const blocks = Array.from({ length: 6 }, () => block());
    expect(decide(blocks, [0.3, 0.1, 1, 1, 0.2, 0.3])).toEqual([true, false, true, true, false, true]);
  });

  test('a doubtful block goes from a page that is otherwise clear, and stays on one that is all in doubt', () => {
    const blocks = Array.from({ length: 4 }, () => block());
    expect(decide(blocks, [1, 1, 1, 0.4])).toEqual([true, true, true, false]);
    expect(decide(blocks, [0.6, 0.6, 0.45, 0.4])).toEqual([true, true, true, true]);
  });

  test('text that stays keeps its headings, and a protected block stays', () => {
    const blocks = [block(2), block(3), block(), block(0, true), block(2), { ...block(2), text: 1000 }];
    expect(decide(blocks, [0, 0, 1, 0, 0, 1])).toEqual([true, true, true, true, false, true]);
  });
});

test('training learns a rule of two features, in the form that a crawl reads', () => {
  const rows = Array.from({ length: 400 }, (_, index) => [index % 10, Math.floor(index / 40)]);
  const labels = rows.map(([a, b]) => Number(a > 3 && b < 6));
  const model = train(
    { rows, labels, weights: rows.map(() => 1) },
    { ...DEFAULTS, steps: 600, batch: 32, rate: 0.1, decay: 0, dropout: 0 },
  );
  const network = new Network(model);
  expect(rows.map((row) => Math.round(network.predict(row)))).toEqual(labels);
});
