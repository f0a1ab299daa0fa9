import { describe, expect, test } from 'vitest';
import { mainContent } from '../../packages/documents/src/markdown/main-content/index.ts';
import { parseTree } from '../../packages/documents/src/tree/parse.ts';

const SENTENCES = 'The tide comes in twice a day, and the boats in the harbour rise and fall with it. '.repeat(4);

/** A paragraph of prose that starts with `word`, by which a test finds it. */
const p = (word) => `<p>${word} ${SENTENCES}</p>`;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('');
const story = times(6, (index) => p(`Story${index}`));
const links = (word, count = 5) => times(count, (index) => `<li><a href="/${index}">${word} ${index}</a></li>`);
const cards = (word, count) =>
  times(
    count,
    (index) => `<div><a href="/${index}"><img src="${index}.jpg"><h3>${word} ${index}</h3></a>$${index}9</div>`,
  );

function rootsOf(body, { url = 'https://example.com/page', title = 'Tides' } = {}) {
  const document = parseTree(Buffer.from(`<!doctype html><body>${body}`));
  return mainContent(document, { url, title }).roots;
}

/** The text that is kept, with each image's address in its place. */
function kept(body, page) {
  const textOf = (node) => node.data ?? node.attribs?.src ?? node.children.map(textOf).join(' ');
  return rootsOf(body, page).map(textOf).join(' ').replace(/\s+/g, ' ').trim();
}

describe('beside an article', () => {
  const article = (extra) => `<div><h1>Tides</h1>${story}${extra}</div>`;

  test.each([
    ['a nav element', '<nav>EXTRA</nav>'],
    ['a navigation role', '<div role="navigation">EXTRA</div>'],
    ['the header of the site', '<header>EXTRA</header>'],
    ['a footer element', `<footer>${p('EXTRA')}</footer>`],
    ['a footer by its id', `<div id="pageFooter">${p('EXTRA')}</div>`],
    ['an aside', `<aside>${p('EXTRA')}</aside>`],
    ['a sidebar', `<div class="left-sidebar">${p('EXTRA')}</div>`],
    ['a dialog', `<div role="dialog">${p('EXTRA')}</div>`],
    ['a consent notice', `<div class="cookie-bar">${p('EXTRA')}</div>`],
    ['a popup', `<div class="Modal_root__x1">${p('EXTRA')}</div>`],
    ['a sidebar named in capitals', `<div class="LEFT_SIDEBAR">${p('EXTRA')}</div>`],
    ['a sidebar with a number', `<div class="sidebar2">${p('EXTRA')}</div>`],
    ['a sidebar among very many classes', `<div class="${'wide '.repeat(4000)}sidebar">${p('EXTRA')}</div>`],
    ['a hidden element', `<div hidden>${p('EXTRA')}</div>`],
    ['an element hidden by its style', '<div style="display: none">EXTRA</div>'],
    ['text for screen readers', '<p>Read <span class="sr-only">EXTRA</span> on</p>'],
    ['a request to turn on scripts', '<noscript>EXTRA</noscript>'],
    ['previous and next links in a table', '<div class="navfooter"><table><tr><th>EXTRA</table></div>'],
    ['a menu', `<ul class="menu">${links('EXTRA', 1)}</ul>`],
    ['a logo with a motto', `<div><img src="logo.png">EXTRA<ul class="menu">${links('Home')}</ul></div>`],
    ['comments that are longer than it', `<div id="comments">${times(20, (index) => p(`EXTRA ${index}`))}</div>`],
    ['related pages', `<div class="related-posts">${p('EXTRA')}</div>`],
    ['a section with a boilerplate heading', `<div><div><h2>You may also like</h2></div>${p('EXTRA')}</div>`],
    ['a newsletter box', `<div class="newsletter">${p('EXTRA')}</div>`],
    ['a call to action', '<div class="cta">EXTRA</div>'],
    ['share buttons', '<div class="share">EXTRA</div>'],
    ['a byline', '<div class="post-meta">EXTRA</div>'],
    ['a button', '<div><a class="btn" href="/">EXTRA</a></div>'],
    ['small print', `<div class="disclaimer">${p('EXTRA')}</div>`],
    ['a table of contents', '<div class="toc">EXTRA</div>'],
    ['a form', `<form>${p('EXTRA')}</form>`],
    ['the label of a field', '<div><label>EXTRA</label><input></div>'],
    ['a row of teasers', `<div>${cards('EXTRA', 3)}</div>`],
    ['a block of links', `<ul class="more">${links('EXTRA')}</ul>`],
  ])('drops %s', (_, extra) => {
    const text = kept(article(extra));
    expect(text).not.toContain('EXTRA');
    expect(text).toMatch(/^Tides Story0.*Story5/);
  });

  test.each([
    ['a closed tab', '<div role="tabpanel" hidden>EXTRA</div>'],
    ['the label of a tab', '<div><button class="btn" role="tab">EXTRA</button></div>'],
    ['a closed accordion', '<div class="accordion"><div style="display:none">EXTRA</div></div>'],
    ['an accordion with no markup for it', `<div><div>Why?</div><div hidden>${p('EXTRA')}</div></div>`],
    ['text that is hidden until found', '<div hidden="until-found">EXTRA</div>'],
    ['hidden code', '<div hidden><pre>EXTRA</pre></div>'],
    ['what a wide screen shows', '<div class="hidden md:block">EXTRA</div>'],
    ['a comment in highlighted code', '<pre><span class="comment">EXTRA</span></pre>'],
    ['every part of a formula', '<span class="katex"><span aria-hidden="true">EXTRA</span></span>'],
    ['an admonition', '<aside class="admonition warning">EXTRA</aside>'],
    ['a footnote', '<aside class="footnote">EXTRA</aside>'],
    ['the source of a quotation', '<blockquote><p>Words</p><footer>EXTRA</footer></blockquote>'],
    ['a lazy image', '<noscript><img src="EXTRA"></noscript>'],
    ['an image that opens in a lightbox', '<div class="lightbox"><img src="EXTRA"></div>'],
    ['words of a sentence, whatever their class', '<p>Press <span class="button">EXTRA</span> now.</p>'],
    ['a cell of a table, whatever its class', '<table><tr><th>Remarks<tr><td class="comment">EXTRA</table>'],
    ['a section whose id is made from its heading', `<section id="cookies">${p('EXTRA')}</section>`],
    ['a block whose class only tells its subject', `<div class="tag-cookies">${p('EXTRA')}</div>`],
    ['a block with a word among the digits of a hash', `<div class="x3ad9">${p('EXTRA')}</div>`],
    ['a block whose class only begins with a word', `<div class="address">${p('EXTRA')}</div>`],
    ['a list of links that the author wrote', `<ul>${links('EXTRA')}</ul>`],
  ])('keeps %s', (_, extra) => {
    expect(kept(article(extra))).toContain('EXTRA');
  });

  test('leaves out teasers and comments that no English word names', () => {
    const teaser = (index) =>
      `<div><h3><a href="/${index}">Teaser${index} im Mai</a></h3><p>Schon im April wird gebadet.</p></div>`;
    const after = `<section><h2>Auch lesenswert</h2>${times(2, teaser)}</section><div class="kommentar"><p>Meinung dazu.</p></div>`;
    const text = kept(`<main><h1>Tides</h1>${story}${after}</main>`);
    expect(text).toContain('Story5');
    expect(text).not.toMatch(/Teaser|Meinung/);
  });

  test('keeps one of two copies of a block', () => {
    const text = kept(article(`<div>${p('Twice')}</div><div><div>${p('Twice')}</div></div>`));
    expect(text.match(/Twice/g)).toHaveLength(1);
  });
});

describe('an article', () => {
  test('is found among unnamed blocks, with its title, summary and lead picture in order', () => {
    const text = kept(`<div>Free delivery</div><div><h1>Tides</h1></div><div>${p('Summary')}</div>
      <div><img src="lead.jpg"></div><div>${story}</div><div>Open on Sundays</div>`);
    expect(text).toMatch(/^Tides Summary .* lead\.jpg Story0/);
    expect(text).not.toContain('Sundays');
  });

  test('keeps its own H1 and not the logo that is one', () => {
    const text = kept(
      `<header><h1><a href="/">Harbour News</a></h1></header><header><h1>Tides</h1></header><div>${story}</div>`,
    );
    expect(text).toMatch(/^Tides Story0/);
  });

  test('stays when a wrapper is named after the sidebar beside it', () => {
    expect(kept(`<div class="sidebar-layout">${story}</div><p>End</p>`)).toContain('Story0');
  });

  test('stays when a consent dialog is longer', () => {
    expect(kept(`<p>Closed today.</p><div role="dialog">${p('Cookies')}</div>`)).toBe('Closed today.');
  });

  test('stays when it is about cookies', () => {
    expect(kept(`<main>${p('Intro')}<div class="cookie-policy">${story}</div></main>`)).toContain('Story0');
  });

  test('is kept when the main element holds next to nothing', () => {
    expect(kept(`<main>Welcome</main><div>${story}</div>`)).toContain('Story0');
  });
});

describe('a manual', () => {
  const page = { url: 'https://example.com/docs/tides.html' };

  test('keeps its lists of links, and passages that it repeats', () => {
    const note = `<div>${p('Changed')}</div>`;
    const text = kept(`<h1>Tides</h1>${story}${note}${note}<ul class="toc">${links('Chapter')}</ul>`, page);
    expect(text).toContain('Chapter 4');
    expect(text.match(/Changed/g)).toHaveLength(2);
  });

  test('keeps short sections beside a long one', () => {
    const text = kept(
      `<div class="titlepage"><h2>Tides</h2></div><div class="sect1">${story}</div><div class="sect1">See also</div>`,
    );
    expect(text).toMatch(/^Tides Story0.*See also$/);
  });

  test('keeps a page that is shorter than its footer', () => {
    expect(kept(`<div role="main">Not on Windows.</div><div class="footer">${p('Copyright')}</div>`)).toBe(
      'Not on Windows.',
    );
  });

  test('keeps a step that two procedures share', () => {
    const steps = (first) => `<ol><li>${first}<li>Flush ${SENTENCES}</ol>`;
    expect(kept(steps('Lock') + steps('Unlock')).match(/Flush/g)).toHaveLength(2);
  });

  test('keeps a remark that is set aside in a section', () => {
    const remark = `<aside class="sidebar"><p class="sidebar-title">Remark</p>${p('Aside')}</aside>`;
    expect(kept(`<section>${story}${remark}</section>`, page)).toContain('Remark Aside');
  });
});

describe('a thread', () => {
  const post = (index) =>
    `<div class="comment">${p(`Reply${index}`)}<div class="signature">Sent from my boat</div></div>`;

  test('keeps every post and no signature', () => {
    const text = kept(`<h1>Tides</h1>${story}${times(8, post)}`, { url: 'https://example.com/threads/1' });
    expect(text).toMatch(/Story0.*Reply0.*Reply7/);
    expect(text).not.toContain('my boat');
  });

  test('is known by having little but comments', () => {
    expect(kept(`<h1>Tides</h1>${p('Question')}${times(8, post)}`)).toMatch(/Question.*Reply7/);
  });

  test('is kept when it is only served inside noscript', () => {
    expect(kept(`<div>Loading</div><noscript>${story}</noscript>`)).toContain('Story0');
  });
});

describe('a shop', () => {
  const reviews = `<div class="reviews">${times(8, (index) => p(`Opinion${index}`))}</div>`;

  test("keeps a product's name, price and description, without customers' reviews", () => {
    const text = kept(
      `<div><h1>Anchor</h1><div>$49</div><button>Add to cart</button></div><div>${story}</div>${reviews}`,
    );
    expect(text).toMatch(/^Anchor \$49 .*Story0/);
    expect(text).not.toContain('Opinion');
  });

  test('is not a guide whose own reviews end in a link to buy', () => {
    const pick = (name) => `<div id="${name}-review">${p(name)}<a href="/shop">Buy now</a></div>`;
    expect(kept(`<h1>The best anchors</h1>${story}${pick('Plough')}${pick('Claw')}`)).toMatch(/Plough.*Claw/);
  });

  test('is the only kind of page whose reviews go', () => {
    expect(kept(`<h1>Anchors tested</h1>${story}${reviews}`)).toContain('Opinion7');
  });

  test('keeps the products of a collection, without its filters', () => {
    const text = kept(
      `<main><h1>Anchors</h1><div class="filters">Sort by price</div><div>${cards('Anchor', 12)}</div></main>`,
    );
    expect(text).toContain('Anchor 11 $119');
    expect(text).not.toContain('Sort');
  });
});

describe('other pages', () => {
  test('a listing keeps the summaries that are hidden from screen readers only', () => {
    const summary = (index) => `Summary${index} ${'says what the story behind this link is about, '.repeat(4)}`;
    const teaser = (index) => `<article><h2><a href="/${index}">Story ${index}</a></h2>
      <a href="/${index}" aria-hidden="true">${summary(index)}</a><a href="/${index}" aria-hidden="true">More</a></article>`;
    const text = kept(`<main><h1>News</h1>${times(6, teaser)}</main>`);
    expect(text).toContain('Summary5');
    expect(text).not.toContain('More');
  });

  test('an index keeps its links', () => {
    const text = kept(`<nav><ul>${links('Menu')}</ul></nav><h1>Index</h1><ul class="index">${links('Entry', 40)}</ul>`);
    expect(text).toMatch(/^Index Entry 0.*Entry 39$/);
  });

  test('a page built of promotional blocks keeps them', () => {
    const text = kept(`<h1>Moorings</h1>${times(8, (index) => `<div class="promo">Service ${index}</div>`)}`);
    expect(text).toMatch(/Service 0.*Service 7/);
  });

  test.each([
    ['Hello', 'Hello'],
    ['<nav><a href="/a">Only a link</a></nav>', 'Only a link'],
    ['<h1>Title</h1><div>One</div><div>Two</div>', 'Title One Two'],
    ['<div>A first line that is a good deal longer</div><div>Two</div>', 'A first line that is a good deal longer Two'],
    ['<div><img src="only.png"></div>', 'only.png'],
    ['', ''],
  ])('the tiny page "%s" keeps its text', (body, text) => {
    expect(kept(body)).toBe(text);
  });

  test('siblings are linked to each other after a removal', () => {
    const [root] = rootsOf(`${p('One')}<nav>Menu</nav>${p('Two')}`);
    const [one, two] = root.children;
    expect([one.next, two.prev, two.next]).toEqual([two, one, null]);
  });
});

describe("a wiki's template", () => {
  const logo = '<header><h1><a href="/"><img src="logo.png"> Harbour wiki</a></h1></header>';
  const page = (end) => `${logo}<main><div class="page"><h1>Tides</h1>${p('Story')}</div>${end}</main>`;

  test("the linked logo is not the page's heading, though the title has more of its words", () => {
    expect(kept(page(''), { title: 'Tides [Harbour wiki]' })).not.toMatch(/logo.png|Harbour wiki/);
  });

  test('the line that says when the page was last modified goes, and an author’s sentence about that stays', () => {
    expect(kept(page('<div class="info">tides.txt · Last modified: 2024/05/01 by ann</div>'))).not.toContain('2024');
    expect(kept(page('<p>The tide table was last updated in 2024.</p>'))).toContain('2024');
  });
});
