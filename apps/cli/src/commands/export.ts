import { checkName, oneOf, parseValue } from '@trawl/core';
import { exportCrawl } from '@trawl/library/results';
import { EXPORT_FORMATS } from '@trawl/reporter';
import type { Invocation } from '../invocation.ts';
import { brief } from './brief.ts';

export async function exportResults(invocation: Invocation): Promise<number> {
  const { args, options, log } = invocation;
  const format = parseValue('--format', String(options.format ?? 'jsonl'), oneOf(...EXPORT_FORMATS));
  const target =
    options.output === undefined || options.output === '-'
      ? { stream: process.stdout }
      : { file: String(options.output) };
  for (const file of await exportCrawl(checkName(args[0] ?? ''), format, target, brief(invocation)))
    log('info', `Wrote ${file}.`);
  return 0;
}
