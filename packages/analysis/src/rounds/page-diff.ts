import { printable, type Visit } from '@trawl/core';
import { createTwoFilesPatch } from 'diff';

/** One round's version of a page. Without `answer` and `lastGood`, the round lacks it. */
export interface PageVersion {
  label: string;
  round: number;
  answer?: Visit;
  lastGood?: Visit;
  text?: string;
}

/** Past it, two texts have too little in common for a diff to help, and all of one is replaced by all of the other. */
export const MAX_DIFF_MS = 5000;

const ANSWER_FIELDS = ['outcome', 'status', 'reason', 'location', 'soft404', 'handlerError'] as const;
const PAGE_FIELDS = ['title', 'contentType', 'canonical', 'noindex', 'nofollow', 'staleSince'] as const;

type NamedValue = [name: string, value: string];

function namedValues(
  prefix: string,
  values: object | undefined,
  keys = Object.keys(values ?? {}).sort(),
): NamedValue[] {
  return keys.flatMap((key): NamedValue[] => {
    const value: unknown = (values as Record<string, unknown> | undefined)?.[key];
    return value === undefined ? [] : [[prefix + key, typeof value === 'string' ? value : JSON.stringify(value)]];
  });
}

export function fieldsOf({ answer, lastGood }: PageVersion, showsHash: boolean): NamedValue[] {
  const isFile = lastGood?.title === undefined && lastGood?.outcome === 'ok';
  return [
    ...namedValues('', answer, [...ANSWER_FIELDS]),
    ...namedValues('', lastGood, [...PAGE_FIELDS]),
    ...namedValues('', lastGood, isFile ? ['bytes', 'fileHash'] : showsHash ? ['words', 'contentHash'] : []),
    ...namedValues('data.', lastGood?.data),
    ...namedValues('meta.', lastGood?.meta),
  ];
}

/** A page as lines of text: its fields, the URLs that it links to, and its Markdown. */
function linesOf(version: PageVersion, showsHash: boolean): string[] {
  const { lastGood, text } = version;
  if (lastGood === undefined) return [];
  const lines = [
    ...fieldsOf(version, showsHash).map(([name, value]) => `${name}: ${value}`),
    ...(lastGood.links ?? []).map(({ url }) => `link: ${url}`).sort(),
    ...(text === undefined ? [] : ['', ...text.split('\n')]),
  ];
  return lines.map((line) => line.split('\t').map(printable).join('\t'));
}

/** A unified diff, which is empty if the two versions are the same. */
export function diffOfPage(url: string, before: PageVersion, after: PageVersion): string {
  // Only a hash can show a change in text that no Markdown holds, such as a button's label.
  const [hashBefore, hashAfter] = [before.lastGood?.contentHash, after.lastGood?.contentHash];
  const hashDiffers = hashBefore !== undefined && hashAfter !== undefined && hashBefore !== hashAfter;
  const showsHash = before.text === after.text && (before.text === undefined || hashDiffers);
  const [old, current] = [linesOf(before, showsHash), linesOf(after, showsHash)];
  if (old.join('\n') === current.join('\n')) return '';
  const names = [`${before.label} ${url}`, `${after.label} ${url}`] as const;
  const joined = (lines: string[], mark = ''): string => lines.map((line) => `${mark}${line}\n`).join('');
  const patch = createTwoFilesPatch(...names, joined(old), joined(current), undefined, undefined, {
    timeout: MAX_DIFF_MS,
  });
  if (patch !== undefined) return patch.replace(/^=+\n/, '');
  return `--- ${names[0]}\n+++ ${names[1]}\n@@ -1,${old.length} +1,${current.length} @@\n${joined(old, '-')}${joined(current, '+')}`;
}
