import { printable } from '@trawl/core';

/** Lines for a person. Control characters are removed, since the text may come from a page or another worker. */
export function print(lines: string[]): void {
  process.stdout.write(`${lines.map(printable).join('\n')}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}
