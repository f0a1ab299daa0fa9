import { existsSync } from 'node:fs';
import { UsageError } from '@trawl/core';
import { isGarbled, notUtf8, readTextFile } from './text-file.ts';

/** A file in another format would silently give a crawl that is not signed in. */
export async function readCookieFile(path: string): Promise<string> {
  // curl's --cookie also takes the cookies themselves, which no message may repeat.
  if (path !== '-' && !/^[^=;]+\.\w{1,4}$/.test(path) && !existsSync(path)) {
    throw new UsageError(
      "--cookies names no file. Check the path, or send the cookies themselves with -H 'Cookie: NAME=VALUE'.",
    );
  }
  const text = await readTextFile(path, 'cookie file');
  const isCookie = (line: string): boolean => /^(#HttpOnly_|[^#\s])/.test(line);
  const garbled = text.split('\n').findIndex((line) => isCookie(line) && isGarbled(line));
  if (garbled >= 0) throw notUtf8(path, 'cookie file', garbled + 1);
  const lines = text.split('\n').filter(isCookie);
  if (lines.length === 0 || lines.some((line) => !line.startsWith('"') && line.split('\t').length >= 6)) return text;
  throw new UsageError(
    `${path} is not a cookie file in curl's format, with seven fields a line, tabs between them and no quotes. Save it with "curl -c".`,
  );
}
