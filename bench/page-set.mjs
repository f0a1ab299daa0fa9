export const MAX_SITE_PAGES = 50_000;

/** Counts the pages of the broad web, and their repeats. It keeps a bit for each, as a Set of millions takes gigabytes. */
export class PageSet {
  pages = 0;
  repeats = 0;
  #bits;

  constructor(hosts) {
    this.#bits = new Uint8Array(Math.ceil((hosts * MAX_SITE_PAGES) / 8));
  }

  add(host, page) {
    const place = host * MAX_SITE_PAGES + page;
    const byte = Math.floor(place / 8);
    const bit = 1 << (place % 8);
    if (this.#bits[byte] & bit) this.repeats++;
    else this.pages++;
    this.#bits[byte] |= bit;
  }
}
