import { tldts } from '@trawl/core';

// biome-ignore lint/suspicious/noControlCharactersInRegex: DOS ends a file with Ctrl-Z
const EDGE = /[\s\u200b-\u200f\u2060\x1a]/;
const WRAPPERS = [
  /^(?:[-*•]|\d{1,7}[.)])\s+(.*)$/,
  /^=HYPERLINK\("([^"]*)".*$/i,
  /^\[[^\]]*\]\((.*)\)$/,
  /^=?["'“‘<](.*)["'”’>],?$/,
  /^'(.*)$/,
];
const INTERNAL_SUFFIX = /\.(?:test|example|localhost|local|internal|lan|corp|home|svc)$/;
/** Top-level domains that are met more often as file extensions. */
const FILE_NAME = /^(?!www\.)[^/:]*\.(?:md|py|sh|zip|mov|java)$/i;

function trimmed(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && EDGE.test(text.charAt(start))) start++;
  while (end > start && EDGE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

/** A cell or line without what people put around a URL: spaces, quotes, a bullet, a comment. */
export function unwrapped(cell: string): string {
  let text = trimmed(cell.split(/\s#(?:\s|$)|\s\s#/, 1)[0] ?? '');
  if (hasHttpScheme(text)) return trimmed(text.split(/\s#/, 1)[0] ?? '');
  for (const wrapper of WRAPPERS) text = trimmed(wrapper.exec(text)?.[1] ?? text);
  return text;
}

export function hasHttpScheme(text: string): boolean {
  return /^https?:\/\//i.test(text);
}

/** Whether text without a scheme starts with a host, and is not a word, a number, an e-mail address or a file name. */
export function startsWithHost(text: string): boolean {
  const found =
    /^(?:\/\/)?(?:[^\s/:@]+:[^\s/@]*@)?(\[[\da-f:.]+\]|[\p{L}\p{M}\p{N}_.-]+)(?::(\d{1,5}))?(?:[/?#]|$)/iu.exec(text);
  if (found === null || /^mailto:/i.test(text) || FILE_NAME.test(text)) return false;
  const [, written = '', port] = found;
  const host = written.toLowerCase().replace(/\.$/, '');
  if (host === 'localhost' || host.startsWith('[') || INTERNAL_SUFFIX.test(host)) return true;
  // `1.234.567.890` is a number, and so is anything with a leading zero.
  if (/^[\d.]+$/.test(host)) return /^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){4}$/.test(`${host}.`);
  if (port !== undefined && Number(port) >= 80 && /^[a-z]/.test(written)) return true;
  if (!host.includes('.')) return false;
  return tldts().parse(host).isIcann === true;
}

export function isUrlLike(text: string): boolean {
  return hasHttpScheme(text) || startsWithHost(text);
}
