import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { expect, test } from 'vitest';

/** From the top. A package may import only those in the rows below its own, so there can be no cycle. */
const LAYERS = [
  ['cli'],
  ['library', 'server'],
  ['service'],
  ['coordinator', 'worker', 'reporter'],
  ['analysis'],
  ['dataset', 'documents'],
  ['warc'],
  ['storage'],
  ['redis', 'embedded', 'web', 'render', 'metrics'],
  ['threads'],
  ['core'],
];
/** The roles reach these only through core's seams, and the service picks them. */
const IMPLEMENTATIONS = ['redis', 'embedded', 'web', 'render', 'documents', 'storage'];

const layerOf = (name) => LAYERS.findIndex((layer) => layer.includes(name));
const folders = ['apps', 'packages'].flatMap((group) => readdirSync(group).map((name) => join(group, name)));
const sources = folders.flatMap((folder) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => /\.tsx?$/.test(file) && !file.includes('node_modules'))
    .map((file) => join(folder, file)),
);

/** Every import of one package by another, whether static, dynamic or of a type. */
const imports = sources.flatMap((file) =>
  [...readFileSync(file, 'utf8').matchAll(/(?:from |import[ (])'(@trawl\/[^']+|\.[^']+)'/g)]
    .map(([, path]) => (path.startsWith('@') ? path.split('/') : join(dirname(file), path).split(sep)))
    .map(([, to]) => ({ file, from: file.split(sep)[1], to }))
    .filter(({ from, to }) => from !== to),
);

test('every package has a layer', () => {
  const names = new Set(sources.map((file) => file.split(sep)[1]));
  expect([...names].sort()).toEqual(LAYERS.flat().sort());
});

test('a package imports only from the layers below it', () => {
  expect(imports).toContainEqual(expect.objectContaining({ from: 'cli', to: 'service' }));
  expect(imports.filter(({ from, to }) => layerOf(to) <= layerOf(from))).toEqual([]);
});

test('no role imports an implementation of a seam', () => {
  const roles = LAYERS[layerOf('worker')];
  expect(imports.filter(({ from, to }) => roles.includes(from) && IMPLEMENTATIONS.includes(to))).toEqual([]);
});
