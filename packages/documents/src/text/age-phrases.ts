// Patterns for "3 hours ago" and "yesterday", made from the locale data that Node ships.

export interface AgePhrases {
  /** A quick test, which most text without an age fails. */
  hint: RegExp;
  /** Of each phrase that is not English, its words in upper case. */
  words: string[][];
  /** It is global. */
  pattern: RegExp;
}

const UNITS = ['second', 'minute', 'hour', 'day', 'week', 'month', 'year'] as const;
/** Enough to meet every plural form. */
const COUNTS = [1, 2, 3, 5, 11, 21, 100];
const NUMBER = /\p{Nd}+/u;
const BETWEEN_WORDS = /[\s\p{Nd}]+/u;
const HINT_LENGTH = 4;
/** English is written out, since date libraries word it more freely than the locale data does. */
const ENGLISH = [
  String.raw`\b(?:(?:about|over|almost|less than) )?(?:\d{1,4}|an?|a few)\s?`,
  String.raw`(?:(?:second|sec|minute|min|hour|hr|day|week|wk|month|mo|year|yr|moment)s?|[smhdwy])\.?\sago\b`,
  String.raw`|\b(?:just now|yesterday|last (?:week|month|year))\b`,
].join('');
const ENGLISH_HINTS = ['ago', 'just n', 'yester', 'last '];
const COMMON_LANGUAGES =
  'ar bg cs da de el es fa fi fr he hi hu id it ja ko nb nl pl pt ro ru sv th tr uk vi zh zh-Hant'.split(' ');
/** Pages choose the key, so the cache needs a bound. */
const MAX_CACHED = 100;

const cache = new Map<string, AgePhrases>();

/** For a page's declared language, and English. */
export function agePhrasesIn(lang = ''): AgePhrases {
  const language = /^(?:zh-(?:hant|tw|hk)|[a-z]{2,3})(?![a-z])/.exec(lang.toLowerCase())?.[0] ?? 'en';
  return cached(language);
}

/** Those of the first common language in which `text` holds an age. This is too slow for all of a page's text. */
export function commonPhrasesOf(text: string): AgePhrases | undefined {
  const upperCase = text.toUpperCase();
  const isInText = (word: string): boolean => upperCase.includes(word);
  const isEnglish = holdsAge(text, cached('en'));
  for (const language of COMMON_LANGUAGES) {
    const phrases = cached(language);
    // The words come first, since compiling the patterns of all these languages takes a tenth of a second.
    const mayMatch = isEnglish || phrases.words.some((words) => words.every(isInText));
    if (mayMatch && holdsAge(text, phrases)) return phrases;
  }
  return undefined;
}

export function holdsAge(text: string, { hint, pattern }: AgePhrases): boolean {
  return hint.test(text) && text.search(pattern) >= 0;
}

function cached(language: string): AgePhrases {
  let found = cache.get(language);
  if (found === undefined) {
    if (cache.size >= MAX_CACHED) cache.clear();
    const phrases = [...new Set(language === 'en' ? [] : phrasesOf(language))].sort((a, b) => b.length - a.length);
    const hints = [...ENGLISH_HINTS, ...new Set(phrases.map((phrase) => longestWordOf(phrase).slice(0, HINT_LENGTH)))];
    const sources = phrases.map((phrase) => escaped(phrase).replace(NUMBER, '[0-9٠-٩۰-۹]{1,4}').replace(/\s/g, '\\s?'));
    found = {
      hint: new RegExp(hints.map(escaped).join('|'), 'i'),
      words: phrases.map((phrase) => phrase.toUpperCase().split(BETWEEN_WORDS)),
      pattern: new RegExp([ENGLISH, ...sources].join('|'), 'gi'),
    };
    cache.set(language, found);
  }
  return found;
}

function phrasesOf(language: string): string[] {
  const phrases: string[] = [];
  for (const style of ['long', 'short'] as const) {
    const counted = new Intl.RelativeTimeFormat([language, 'en'], { style });
    for (const unit of UNITS) phrases.push(...COUNTS.map((count) => counted.format(-count, unit).replace(NUMBER, '1')));
  }
  const named = new Intl.RelativeTimeFormat([language, 'en'], { numeric: 'auto' });
  return [...phrases, ...UNITS.map((unit) => named.format(-1, unit)), named.format(-2, 'day')];
}

function longestWordOf(phrase: string): string {
  return phrase.split(BETWEEN_WORDS).reduce((longest, word) => (word.length > longest.length ? word : longest));
}

function escaped(text: string): string {
  return text.replace(/[.*+?^$()[\]{}|\\]/g, '\\$&');
}
