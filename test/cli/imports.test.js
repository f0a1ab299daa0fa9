import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const SOURCE = fileURLToPath(new URL('../../apps/cli/src', import.meta.url));

/** Static, dynamic and type imports alike. */
function importsOf(file) {
  const specifiers = readFileSync(join(SOURCE, file), 'utf8').match(/(?<=from '|import\(')\.[^']+/g) ?? [];
  return specifiers.map((specifier) => join(dirname(file), specifier));
}

function circlesFrom(file, path = []) {
  if (path.includes(file)) return [[...path, file].join(' > ')];
  return importsOf(file).flatMap((next) => circlesFrom(next, [...path, file]));
}

test("the command line's files import each other in no circle", () => {
  const files = readdirSync(SOURCE, { recursive: true }).filter((file) => file.endsWith('.ts'));
  expect(importsOf('command-table.ts')).toContain('commands/status.ts');
  expect(files.flatMap((file) => circlesFrom(file))).toEqual([]);
});
