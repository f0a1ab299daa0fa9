// A generated site: the same shape always gives the same pages, links and bytes.

const TEASER =
  '<section class="card card--wide" data-role="teaser"><h2 class="card__title">Harbour log</h2>' +
  '<p>The fleet went out at four &amp; the <em>northern</em> banks gave nothing for three days, ' +
  'which <strong>delayed</strong> the auction.</p><ul class="tags"><li><span>tide</span></li>' +
  '<li><span>weather</span></li></ul><!-- teaser --><p>Landings resumed on Monday, at dawn and at dusk, ' +
  'at the same three quays as in the year before.</p></section>\n';

function scramble(a, b) {
  let x = Math.imul(a ^ 0x9e3779b9, 0x85ebca6b) + Math.imul(b + 1, 0xc2b2ae35);
  x = Math.imul(x ^ (x >>> 16), 0x7feb352d);
  x = Math.imul(x ^ (x >>> 15), 0x846ca68b);
  return (x ^ (x >>> 16)) >>> 0;
}

/**
 * Page n has 40 links: to the first 20 pages, to its children 2n+1 and 2n+2, and to pseudo-random pages.
 * In a `chain` it links only to page n+1. With `longUrls`, a URL has about 60 characters.
 */
export function graph({ pages, chain = false, bytes = 20_000, longUrls = false }) {
  const section = longUrls ? 'notes/from-the-sea' : 'notes';
  const pathOf = (n) => (n === 0 ? '/' : `/${section}/${n % 97}/page-${n}.html`);
  const linksOf = (n) => {
    if (chain) return n + 1 < pages ? [n + 1] : [];
    const found = [];
    for (let i = 0; i < Math.min(20, pages); i++) found.push(i);
    for (const child of [2 * n + 1, 2 * n + 2]) if (child < pages) found.push(child);
    for (let i = 2; i < 20; i++) found.push(scramble(n + 1_000_003, i) % pages);
    return found;
  };
  const filler = TEASER.repeat(Math.round((bytes - 3000) / TEASER.length));
  return {
    /** -1 for a path that is no page. */
    pageOf(path) {
      const n = path === '/' ? 0 : Number(/page-(\d+)\.html$/.exec(path)?.[1]);
      return n < pages && pathOf(n) === path ? n : -1;
    },
    html: (n) =>
      `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Page ${n}</title></head><body><nav><ul>` +
      linksOf(n)
        .map((to) => `<li><a class="link" href="${pathOf(to)}">Page ${to}</a></li>`)
        .join('') +
      `</ul></nav><main><h1>Page ${n}</h1>${filler}</main></body></html>`,
  };
}
