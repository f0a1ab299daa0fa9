import { crc32, deflateRawSync, inflateRawSync } from 'node:zlib';
import { authorityOf, Fingerprints, type Plan, type Seed, type Url, withoutWww } from '@trawl/core';

const CHUNK = 2000;
const SHOWN = 10;

/** Distinct seeds, held compressed: they are all read and checked before the store is touched, and stdin can be read only once. */
export class SeedList {
  /** From seeds typed with `name:password@`. */
  readonly users: Record<string, string> = {};
  readonly #known = new Fingerprints();
  readonly #packed: Buffer[] = [];
  readonly #first: string[] = [];
  #loose: Url[] = [];
  #sum = 0;

  add({ url, user }: Seed): void {
    if (user !== undefined) this.users[withoutWww(authorityOf(url))] = user;
    if (!this.#known.add(url)) return;
    this.#sum = (this.#sum + crc32(url)) % 2 ** 52;
    if (this.#first.length < SHOWN) this.#first.push(url);
    if (this.#loose.push(url) < CHUNK) return;
    // A copy, since zlib's result is a view of a larger buffer.
    this.#packed.push(Buffer.from(deflateRawSync(this.#loose.join('\n'), { level: 1 })));
    this.#loose = [];
  }

  has(url: string): boolean {
    return this.#known.get(url) >= 0;
  }

  get summary(): Plan['seeds'] {
    return { count: this.#known.size, digest: this.#sum.toString(16), first: this.#first };
  }

  *chunks(): Generator<Url[]> {
    for (const packed of this.#packed) yield inflateRawSync(packed).toString().split('\n') as Url[];
    if (this.#loose.length > 0) yield this.#loose;
  }
}
