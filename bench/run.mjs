// usage: npm run bench -- [SCENARIO...] [--rounds N] [--full] [--pages FOLDER] [--modes links,warc,extract,markdown]
//   [--against CLI.js] [--size PAGES]
import { statSync } from 'node:fs';
import { cpus } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { fromDebian } from './peers.mjs';
import { MODES } from './real.mjs';
import { savedPagesIn } from './saved.mjs';
import { SCENARIOS } from './scenarios.mjs';

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const { values, positionals } = parseArgs({
  options: {
    rounds: { type: 'string', default: '3' },
    full: { type: 'boolean' },
    pages: { type: 'string' },
    against: { type: 'string' },
    size: { type: 'string', default: '5000000' },
    modes: { type: 'string', default: Object.keys(MODES).join(',') },
  },
  allowPositionals: true,
});
// npm runs scripts in the project's root, and INIT_CWD is where the command was typed.
const pages = values.pages && resolve(process.env.INIT_CWD ?? '.', values.pages);
const against = values.against && resolve(process.env.INIT_CWD ?? '.', values.against);
const options = {
  against,
  size: Number(values.size),
  rounds: Number(values.rounds),
  full: values.full,
  pages,
  modes: values.modes.split(','),
};
const names =
  positionals.length > 0
    ? positionals
    : Object.keys(SCENARIOS).filter((name) => name !== 'endurance' && (pages || name !== 'real'));

if (names.some((name) => !(name in SCENARIOS)) || !(options.rounds >= 1)) {
  refuse(`Name any of ${Object.keys(SCENARIOS).join(', ')}, and give --rounds a number of 1 or more.`);
}
if (!(options.size >= 10_000 && options.size <= 10_000_000)) refuse('Give --size from 10000 to 10000000 pages.');
if (options.modes.some((mode) => !(mode in MODES))) {
  refuse(`Give --modes any of ${Object.keys(MODES).join(', ')}, with commas between them.`);
}
if (names.includes('real')) {
  const isFolder = pages && statSync(pages, { throwIfNoEntry: false })?.isDirectory();
  if (!isFolder || savedPagesIn(pages).length === 0) refuse('Give --pages a folder of .html or .html.gz files.');
}

fromDebian('redis-server', '/usr/bin/redis-server');
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}`);
for (const name of names) {
  console.log(`\n${name}`);
  for (const [what, figure, target, met] of await SCENARIOS[name](options)) {
    console.log(
      `  ${what.padEnd(38)}${figure.padEnd(44)}${target ? `${target}: ${met ? 'met' : 'MISSED'}` : ''}`.trimEnd(),
    );
  }
}
