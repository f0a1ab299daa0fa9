import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PART_BYTES, runsOfLines } from '../../packages/dataset/src/tables.ts';
import { scratch } from '../support/processes.js';

async function lengthsOfRuns(text, start, end) {
  const path = join(scratch(), 'lines');
  writeFileSync(path, text);
  const runs = [];
  for await (const run of runsOfLines(path, start, end)) runs.push(run.toString());
  expect(runs.join('') === text.slice(start, end)).toBe(true);
  return runs.map((run) => run.length);
}

test('a file is cut into parts between lines, also if a line is longer than a part', async () => {
  const text = `skipped\nshort\n${'x'.repeat(PART_BYTES)}\nlast\nafter the end\n`;
  expect(await lengthsOfRuns(text, 8, text.indexOf('after'))).toEqual([6, PART_BYTES + 6]);
});

test.each(['one\n', 'one\ntwo and'])('a file that has become %j is refused', async (text) => {
  await expect(lengthsOfRuns(text, 0, 11)).rejects.toThrow('changed by another program');
});
