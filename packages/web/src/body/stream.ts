import { pipeline, Readable } from 'node:stream';
import { Refusal } from '../net/transport.ts';
import { decompressor, type Format, formatOf, layersOf } from './codings.ts';

export type Chunks = AsyncIterable<Buffer>;

/** At least the first `size` bytes, if there are as many, and the stream as if they had not been read. */
export async function peek(chunks: Chunks, size: number): Promise<[start: Buffer, all: Chunks]> {
  const iterator = chunks[Symbol.asyncIterator]();
  const first: Buffer[] = [];
  for (let length = 0; length < size; ) {
    const next = await iterator.next();
    if (next.done) break;
    first.push(next.value);
    length += next.value.length;
  }
  const start = Buffer.concat(first);
  async function* all(): Chunks {
    try {
      yield start;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      void iterator.return?.();
    }
  }
  return [start, all()];
}

export async function* decompressed(chunks: Chunks, format: Format): Chunks {
  try {
    // An error in either stream comes out of the last.
    yield* pipeline(Readable.from(chunks, { objectMode: false }), decompressor(format), () => {});
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal('decode', error);
  }
}

export async function withoutCodings(wire: Chunks, codings: string[]): Promise<Chunks> {
  let chunks = wire;
  for (const coding of layersOf(codings)) {
    const [start, all] = await peek(chunks, 2);
    chunks = start.length === 0 ? all : decompressed(all, formatOf(coding, start));
  }
  return chunks;
}
