import { expect, onTestFinished, test } from 'vitest';
import { Sorter } from '../../packages/dataset/src/scratch/sorter.ts';
import { Workspace } from '../../packages/dataset/src/scratch/workspace.ts';
import { scratch } from '../support/processes.js';

test('records that fill more runs than are merged at once come out in order', async () => {
  const workspace = new Workspace(scratch());
  onTestFinished(() => workspace.close());
  const sorter = new Sorter(workspace);
  // A record this long is a run of its own.
  const filler = `é${'x'.repeat(70_000)}`;
  const names = Array.from({ length: 1100 }, (_, number) => `${(number * 7919) % 1100}`.padStart(4, '0'));
  for (const name of names) sorter.add([name, filler]);
  const sorted = [];
  await sorter.drain(([name, rest]) => sorted.push(rest === filler ? name : 'damaged'));
  expect(sorted).toEqual(names.sort());
});
