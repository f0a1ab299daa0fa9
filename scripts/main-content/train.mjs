#!/usr/bin/env node
// Trains the model that trims a page's main content, prints its scores, and writes its weights into the source.
// usage: node scripts/main-content/train.mjs FOLDER...
//
// A folder has html/ID.html.gz for each page, and truth.jsonl.gz with a line for each: `id`, `url`, and either `type`
// and `content` (the whole main text) or `with` and `without` (passages that are, and are not, in the main text).
// docs/main-content.md credits the data that the shipped weights come from.
import { hash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { train } from './descent.mjs';
import { countsOf, labelsOf, readExamples } from './examples.mjs';
import { printScores } from './scores.mjs';
import { trawl } from './source.mjs';

const FOLDS = 4;
const WEIGHTS = new URL('../../packages/documents/src/markdown/main-content/model/weights.ts', import.meta.url);

function trainOn(examples) {
  // A site's pages share a template, so each of them teaches less.
  const pages = countsOf(examples.map(({ site }) => site));
  const blocks = examples
    .flatMap(({ labels, rows, site }) =>
      labels.map(({ label, weight }, index) => ({
        label,
        weight: weight / Math.sqrt(pages.get(site)),
        row: rows[index],
      })),
    )
    .filter(({ weight }) => weight > 0);
  const column = (key) => blocks.map((block) => block[key]);
  return train({ rows: column('row'), labels: column('label'), weights: column('weight') });
}

function keptBy(model, { facts, rows }) {
  const network = new trawl.Network(model);
  const probabilities = rows.map((row) => network.predict(row));
  return trawl.decide(facts, probabilities);
}

function sourceOf({ inputs, biases, outputs, outputBias }) {
  const units = biases.length;
  const byFeature = Array.from({ length: inputs.length / units }, (_, at) =>
    inputs.slice(at * units, (at + 1) * units),
  );
  const lines = [...byFeature, biases, outputs, [outputBias]].map((numbers) => `  '${numbers.join(' ')}',\n`);
  return `// Written by scripts/main-content/train.mjs. Do not edit. Trained on WCXB (Murrough Foley, 2026, CC BY 4.0) and on
// Trafilatura's evaluation set (Adrien Barbaresi and contributors, Apache 2.0).
export const WEIGHTS: readonly string[] = [\n${lines.join('')}];\n`;
}

const folders = process.argv.slice(2);
if (folders.length === 0) {
  console.error('Name the folders of labelled pages: node scripts/main-content/train.mjs FOLDER...');
  process.exit(2);
}

// All pages of a site are in one fold, so that no page is scored by a model that has seen its template.
const examples = folders.flatMap(readExamples).map((example) => ({
  ...example,
  labels: labelsOf(example),
  fold: hash('sha256', example.site, 'buffer').readUIntBE(0, 3) % FOLDS,
}));
console.log('Each line has a kind of page, its pages, F1, precision and recall.');
printScores('The rules alone', examples, ({ rows }) => rows.map(() => true));

const models = Array.from({ length: FOLDS }, (_, held) => trainOn(examples.filter(({ fold }) => fold !== held)));
printScores('With the model, cross-validated by site', examples, (example) => keptBy(models[example.fold], example));

const model = trainOn(examples);
printScores('With the model, on its own training pages', examples, (example) => keptBy(model, example));
writeFileSync(WEIGHTS, sourceOf(model));
