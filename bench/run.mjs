// usage: npm run bench -- [SCENARIO...] [--rounds N] [--full]
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { fromDebian } from './peers.mjs';
import { SCENARIOS } from './scenarios.mjs';

const { values, positionals } = parseArgs({
  options: { rounds: { type: 'string', default: '3' }, full: { type: 'boolean' } },
  allowPositionals: true,
});
const names = positionals.length > 0 ? positionals : Object.keys(SCENARIOS);
if (names.some((name) => !(name in SCENARIOS)) || !(values.rounds >= 1)) {
  console.error(`Name any of ${Object.keys(SCENARIOS).join(', ')}, and give --rounds a number of 1 or more.`);
  process.exit(2);
}

fromDebian('redis-server', '/usr/bin/redis-server');
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}`);
for (const name of names) {
  console.log(`\n${name}`);
  for (const [what, figure, target, met] of await SCENARIOS[name]({ ...values, rounds: Number(values.rounds) })) {
    console.log(
      `  ${what.padEnd(38)}${figure.padEnd(44)}${target ? `${target}: ${met ? 'met' : 'MISSED'}` : ''}`.trimEnd(),
    );
  }
}
