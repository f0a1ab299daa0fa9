// Markup that the converter writes by mistake.
import type { ParsedPage } from '@llamaindex/liteparse-wasm';

export const FENCED = /^```.*\n[\s\S]*?^```$/gm;
const CODE_OR_QUOTE = new RegExp(`${FENCED.source}|^>`, 'gm');
const CODE_OR_ITALIC_ITEM = new RegExp(`${FENCED.source}|${/^( *- )\*((?:[^*\\\n]|\\.)+)\*(?!\*)/.source}`, 'gm');

/** The converter finds no quotes, so a `>` that starts a line is text, such as a prompt. */
export function withoutQuotes(markdown: string): string {
  return markdown.replace(CODE_OR_QUOTE, (found) => (found === '>' ? '\\>' : found));
}

/** TeX takes its bullet from an italic font of symbols, and the converter gives the whole line that style. */
export function withUprightBullets(markdown: string, { textItems }: ParsedPage): string {
  const hasTexBullets = textItems.some(({ text, fontName }) => text.startsWith('•') && fontName?.includes('CMSY'));
  if (!hasTexBullets) return markdown;
  return markdown.replace(CODE_OR_ITALIC_ITEM, (found, marker?: string, text?: string) =>
    marker ? marker + text : found,
  );
}
