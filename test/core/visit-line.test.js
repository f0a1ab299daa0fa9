import { lineOf } from '@trawl/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';

test('a line is what JSON.stringify gives, whatever a link holds', () => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom('"', '\\', '\n', '\ud800', ']'), fc.string({ unit: 'binary', maxLength: 1 })),
  });
  const link = fc
    .tuple(text, text, fc.boolean())
    .map(([url, words, nofollow]) => ({ url, text: words, ...(nofollow && { nofollow }) }));
  fc.assert(
    fc.property(fc.option(fc.array(link), { nil: undefined }), (links) => {
      const visit = { url: 'http://a.test/', depth: 0, from: null, outcome: 'ok', attempts: 1, links };
      expect(lineOf(visit)).toBe(`${JSON.stringify(visit)}\n`);
    }),
    { seed: 1, numRuns: 300 },
  );
});
