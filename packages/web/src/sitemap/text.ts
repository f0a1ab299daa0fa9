import { MAX_HREF_LENGTH } from '../html/resolver.ts';
import type { Entries, EntryParser } from './entries.ts';

const URL_LINE = /^https?:\/\/\S+$/i;

/** A file that was named as a sitemap needs one URL line. Any other must start with nothing else. */
export function isUrlList(start: string, named: boolean): boolean {
  const lines = start.split(/[\r\n]+/).map((line) => line.trim());
  // The last line may be cut anywhere.
  const whole = (lines.length > 1 ? lines.slice(0, -1) : lines).filter((line) => line !== '' && line[0] !== '#');
  const urls = whole.filter((line) => URL_LINE.test(line)).length;
  return named ? lines.some((line) => URL_LINE.test(line)) : urls > 0 && urls === whole.length;
}

/** One URL a line. */
export function textParser(entries: Entries): EntryParser {
  let rest = '';
  const add = (line: string): void => {
    if (/^\s*https?:\/\//i.test(line)) entries.add('pages', line);
  };
  return {
    write(text) {
      const lines = (rest + text).split(/[\r\n]+/);
      rest = (lines.pop() ?? '').slice(0, MAX_HREF_LENGTH);
      for (const line of lines) add(line);
    },
    end: () => add(rest),
  };
}
