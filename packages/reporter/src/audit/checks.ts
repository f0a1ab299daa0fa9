import type { Visit } from '@trawl/core';
import { hasCanonicalElsewhere, isHtmlPage } from '../pages/pages-file.ts';
import type { SectionId } from './findings.ts';

/** A finding that one line is enough for. */
export interface LineCheck {
  id: SectionId;
  /** The name of the CSV's second column. */
  column: string;
  /** The text shown beside the URL, if the line has this finding. */
  test(visit: Visit, isPage: boolean): string | false | undefined;
}

export const LINE_CHECKS: LineCheck[] = [
  { id: 'missing-titles', column: 'content_type', test: (v, isPage) => isPage && !v.title && (v.contentType ?? '') },
  { id: 'noindex', column: 'title', test: (v, isPage) => isPage && v.noindex && (v.title ?? '') },
  { id: 'canonicals', column: 'canonical', test: (v, isPage) => isPage && hasCanonicalElsewhere(v) && v.canonical },
  { id: 'orphans', column: 'answer', test: (v) => v.orphan && answerOf(v) },
  { id: 'handler-errors', column: 'error', test: (v) => v.handlerError },
  { id: 'unchecked', column: 'reason', test: uncheckedReason },
  { id: 'skipped', column: 'reason', test: (v) => v.outcome === 'skipped' && answerOf(v) },
];

function uncheckedReason({ outcome, reason }: Visit): string | false {
  return outcome === 'throttled' ? outcome : (reason === 'too-large' || reason === 'worker-lost') && reason;
}

/** Bit N is set if the line has the finding of `LINE_CHECKS[N]`. */
export function lineFindingsOf(visit: Visit): number {
  const isPage = isHtmlPage(visit);
  let bits = 0;
  for (let bit = 0; bit < LINE_CHECKS.length; bit++) {
    if (typeof LINE_CHECKS[bit]?.test(visit, isPage) === 'string') bits |= 1 << bit;
  }
  return bits;
}

/** `404`, `timeout` */
export function answerOf({ reason, status, outcome }: Visit): string {
  return reason ?? String(status ?? outcome);
}
