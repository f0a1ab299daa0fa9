import { crc32 } from 'node:zlib';
import type { Source } from './charset.ts';

const LANGUAGES = 'en de fr es it pt nl sv da nb fi pl cs ru uk tr'.split(' ');
const MAX_WEEK = 53;
const MARKUP = /<(script|style)\b[\s\S]*?(?:<\/\1|$)|<[^>]*/gi;

let dateWords: Set<string> | undefined;

/** The names of months and weekdays, long and short, alone and as a date inflects them. */
function loadDateWords(): Set<string> {
  const forms: Intl.DateTimeFormatOptions[] = [
    { month: 'long' },
    { month: 'short' },
    { day: 'numeric', month: 'long', weekday: 'long' },
    { day: 'numeric', month: 'short', weekday: 'short' },
  ];
  const days = Array.from({ length: 12 }, (_, month) => new Date(2001, month, 15));
  const formats = LANGUAGES.flatMap((language) => forms.map((form) => new Intl.DateTimeFormat(language, form)));
  return new Set(formats.flatMap(({ format }) => days.flatMap((day) => wordsOf(format(day)))));
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/\p{L}+|\d+(?:[.,]\d(?!\d))?(?:st|nd|rd|th)?/gu) ?? [];
}

function isPartOfDate(word: string, names: Set<string>): boolean {
  const number = /^\d+(?:st|nd|rd|th)?$/.test(word) ? Number.parseInt(word, 10) : undefined;
  return number === undefined ? names.has(word) : number <= MAX_WEEK || /^[12]\d{3}$/.test(word);
}

/** A hash of the words of a page, less all that could be part of a date. */
export function gistOf({ utf8 }: Source): number {
  dateWords ??= loadDateWords();
  const names = dateWords;
  const words = wordsOf(Buffer.from(utf8.buffer, utf8.byteOffset, utf8.length).toString().replace(MARKUP, ' '));
  return crc32(words.filter((word) => !isPartOfDate(word, names)).join(' '));
}
