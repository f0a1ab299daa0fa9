// A results folder of any size, without a crawl.
import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

const LINKS = 20;

export const urlOf = (n) => `https://shop.example/shelf-${n % 500}/item-${n}`;

/** Page N is found on page N / 10. Each page also links to the first, and to others all over the site. */
function lineOf(n, pages) {
  const from = n === 0 ? null : urlOf(Math.floor(n / 10));
  const head = { url: urlOf(n), depth: n === 0 ? 0 : String(n).length, from };
  const timing = { attempts: 1, ms: (n * 7919) % 900, fetchedAt: new Date(1.7e12 + n * 20).toISOString() };
  if (n > pages / 10 && n % 50 === 7) return { ...head, outcome: 'http-error', status: 404, ...timing };
  const children = Array.from({ length: 10 }, (_, k) => n * 10 + k).filter((child) => child < pages);
  const others = Array.from({ length: LINKS - children.length }, (_, k) => (k * (n * 31 + 104_729)) % pages);
  const links = [...new Set([...children, ...others])].map((to) => ({ url: urlOf(to), text: `Item ${to}` }));
  const page = {
    contentType: 'text/html',
    bytes: 9000 + (n % 7000),
    title: `Item ${n % (pages * 0.975)}`,
    hash: `h${n}`,
  };
  return { ...head, outcome: 'ok', status: 200, ...timing, ...page, links };
}

export function writeResults(folder, pages) {
  mkdirSync(folder);
  for (let first = 0; first < pages; first += 1000) {
    const lines = Array.from({ length: 1000 }, (_, k) => `${JSON.stringify(lineOf(first + k, pages))}\n`);
    appendFileSync(join(folder, 'pages.jsonl'), lines.join(''));
  }
}
