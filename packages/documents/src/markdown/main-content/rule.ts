import { type Box, drop, isInline, weightOf } from './box.ts';
import type { Hints } from './hints.ts';
import type { PageContext } from './page.ts';

export type Test = (box: Box) => boolean;

/** One kind of boilerplate. Shares are of the weight of the part of the page that the rule runs on. */
export interface Rule {
  readonly name: string;
  /** The pages that it is for; all, if left out. */
  readonly when?: (page: PageContext, scope: Box) => boolean;
  /** Only boxes with one of these hints are tested, which spares most of the walk. All are, if left out. */
  readonly needs?: Hints;
  /** Likewise, only boxes that hold a box with one of these hints, and that have this much text and this many links. */
  readonly holds?: Hints;
  readonly minText?: number;
  readonly minLinks?: number;
  readonly matches: Test;
  /** A match with a larger share stays: it is a wrapper with a misleading name, such as `sidebar-layout`. */
  readonly maxShare: number;
  /** If all matches together have a larger share, they are what the page is about, and all stay. */
  readonly maxTotalShare?: number;
  /** Whether it may take words out of a sentence. Others leave "Press <b class=button>Save</b>" whole. */
  readonly cutsSentences?: boolean;
}

/** Matches by class or id. Names mislead, so a box stays if it has code, a table or more prose than `maxProse`. */
export function named(hint: Hints, maxProse = Number.POSITIVE_INFINITY): Test {
  return (box) => (box.hints & hint) !== 0 && box.text > 0 && box.exhibits === 0 && box.prose <= maxProse;
}

export function applyRules(rules: readonly Rule[], scope: Box, page: PageContext): void {
  for (const rule of rules) {
    if (rule.when && !rule.when(page, scope)) continue;
    const whole = weightOf(scope);
    const { needs = 0, holds = 0, minText = 0, minLinks = 0, matches: test, cutsSentences = false } = rule;
    const maxWeight = whole * rule.maxShare;
    const matches: Box[] = [];
    findMatches(scope, { needs, holds, minText, minLinks, test, cutsSentences, maxWeight, spine: page.spine }, matches);
    const total = matches.reduce((sum, box) => sum + weightOf(box), 0);
    if (rule.maxTotalShare !== undefined && total > whole * rule.maxTotalShare) continue;
    for (const box of matches) drop(box, rule.name);
  }
}

/** One rule on one page. Rules leave out different fields, and one shape keeps the walk fast. */
interface Search {
  needs: Hints;
  holds: Hints;
  minText: number;
  minLinks: number;
  test: Test;
  cutsSentences: boolean;
  maxWeight: number;
  spine: PageContext['spine'];
}

function findMatches(parent: Box, search: Search, found: Box[]): void {
  const { needs, holds, minText, minLinks } = search;
  for (const box of parent.children) {
    if (box.droppedBy || box.text < minText || box.links < minLinks) continue;
    if (holds !== 0 && (box.hintsWithin & holds) === 0) continue;
    const isCandidate = needs === 0 || (box.hints & needs) !== 0;
    if (isCandidate && search.test(box) && mayDrop(box, search)) found.push(box);
    else if (needs === 0 ? box.children.length > 0 : box.hintsWithin & needs) findMatches(box, search, found);
  }
}

function mayDrop(box: Box, { maxWeight, spine, cutsSentences }: Search): boolean {
  if (weightOf(box) > maxWeight || spine.has(box) || isDataCell(box)) return false;
  return cutsSentences || !isInSentence(box);
}

function isInSentence(box: Box): boolean {
  const { parent } = box;
  return isInline(box) && parent !== undefined && parent.ownText > 0;
}

/** Without one of its cells, a row would put its values under the wrong headers. */
function isDataCell(box: Box): boolean {
  const table = box.parent?.parent?.parent;
  return (box.tag === 'td' || box.tag === 'th') && table !== undefined && table.exhibits > 0;
}
