import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { fileFault, UsageError } from '@trawl/core';

const MAX_LINE_LENGTH = 1024 * 1024;
const MAX_FILE_LENGTH = 16 * 1024 * 1024;
const BINARY_FORMATS: [start: string, name: string][] = [
  ['504b0304', 'a spreadsheet or a zip file'],
  ['d0cf11e0', 'an Office file'],
  ['1f8b', 'compressed with gzip'],
  ['25504446', 'a PDF'],
  ['7b5c727466', 'rich text'],
  ['fffe0000', 'in UTF-32'],
  ['0000feff', 'in UTF-32'],
];

export function nameOf(path: string): string {
  return path === '-' ? 'standard input' : path;
}

/** A small file's text, with `\n` for every line end. `what` names it in errors: `cookie file`. */
export async function readTextFile(path: string, what: string): Promise<string> {
  const pieces: string[] = [];
  let length = 0;
  for await (const lines of readLines(path, what, MAX_FILE_LENGTH)) {
    pieces.push(lines.join('\n'));
    length += pieces.at(-1)?.length ?? 0;
    if (length >= MAX_FILE_LENGTH) throw new UsageError(`The ${what} ${nameOf(path)} is over 16 MB. Check the path.`);
  }
  return pieces.join('\n');
}

/** A file's lines in batches, whether it is UTF-8, UTF-16 or windows-1252, and whatever ends them. `-` is stdin. */
export async function* readLines(path: string, what: string, maxLength = MAX_LINE_LENGTH): AsyncGenerator<string[]> {
  let rest = '';
  let afterReturn = false;
  let wide = false;
  for await (const piece of readPieces(path, what)) {
    wide = piece.wide;
    const text: string = afterReturn && piece.text.startsWith('\n') ? piece.text.slice(1) : piece.text;
    afterReturn = text.endsWith('\r');
    const lines = text.split(/\r\n?|\n/);
    lines[0] = (rest + lines[0]).slice(0, maxLength);
    rest = lines.pop() ?? '';
    if (lines.length > 0) yield await decoded(lines, wide);
  }
  yield await decoded([rest], wide);
}

/** Line by line, because files that were joined together mix encodings and repeat their byte order marks. */
async function decoded(lines: string[], wide: boolean): Promise<string[]> {
  for (const [i, line] of lines.entries()) {
    if (wide || !/[\x80-\xff]/.test(line)) continue;
    const bytes = Buffer.from(line.replace(/^\xef\xbb\xbf/, ''), 'latin1');
    lines[i] = isUtf8(bytes) ? bytes.toString() : (await import('iconv-lite')).default.decode(bytes, 'windows-1252');
  }
  return lines;
}

/** Text if `wide`, which is UTF-16, and otherwise one character for each byte. */
async function* readPieces(path: string, what: string): AsyncGenerator<{ text: string; wide: boolean }> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let start: Buffer | undefined = Buffer.alloc(0);
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      let bytes: Buffer = chunk;
      if (start !== undefined) {
        bytes = start = Buffer.concat([start, bytes]);
        if (start.length < 8) continue;
        const encoding = wideEncodingOf(start, `The ${what} ${nameOf(path)}`);
        decoder = encoding && new TextDecoder(encoding);
        start = undefined;
      }
      yield { text: decoder?.decode(bytes, { stream: true }) ?? bytes.toString('latin1'), wide: decoder !== undefined };
    }
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(`Cannot read the ${what} ${nameOf(path)} (${fileFault(error)}). Check the path.`);
  }
  if (start === undefined) return;
  const encoding = wideEncodingOf(start, `The ${what} ${nameOf(path)}`);
  yield {
    text: encoding ? new TextDecoder(encoding).decode(start) : start.toString('latin1'),
    wide: Boolean(encoding),
  };
}

function wideEncodingOf(start: Buffer, subject: string): 'utf-16le' | 'utf-16be' | undefined {
  const hex = start.toString('hex', 0, 8);
  const format = BINARY_FORMATS.find(([magic]) => hex.startsWith(magic))?.[1];
  if (format === undefined) {
    if (/^fffe|^(?:(?!00)..00){2}/.test(hex)) return 'utf-16le';
    if (/^feff|^(?:00(?!00)..){2}/.test(hex)) return 'utf-16be';
    // One stray NUL spoils a line, not the file.
    if (start.subarray(0, 512).filter((byte) => byte === 0).length < 4) return undefined;
  }
  throw new UsageError(`${subject} is ${format ?? 'not text'}. Save it as plain text in UTF-8.`);
}
