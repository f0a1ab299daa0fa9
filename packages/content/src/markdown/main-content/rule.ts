import { type Box, drop, isInline, weightOf } from './box.ts';
import type { Hint } from './hints.ts';
import type { Page } from './page.ts';

export type Test = (box: Box) => boolean;

/** One kind of boilerplate. Shares are of the weight of the part of the page that the rule runs on. */
export interface Rule {
  readonly name: string;
  /** The pages that it is for; all, if left out. */
  readonly when?: (page: Page, scope: Box) => boolean;
  readonly matches: Test;
  /** A match with a larger share stays: it is a wrapper with a misleading name, such as `sidebar-layout`. */
  readonly maxShare: number;
  /** If all matches together have a larger share, they are what the page is about, and all stay. */
  readonly maxTotalShare?: number;
  /** Whether it may take words out of a sentence. Others leave "Press <b class=button>Save</b>" whole. */
  readonly cutsSentences?: boolean;
}

/** Matches by class or id. Names mislead, so a box stays if it has code, a table or more prose than `maxProse`. */
export function named(hint: Hint, maxProse = Number.POSITIVE_INFINITY): Test {
  return (box) => box.hints.has(hint) && box.text > 0 && box.exhibits === 0 && box.prose <= maxProse;
}

export function applyRules(rules: readonly Rule[], scope: Box, page: Page): void {
  for (const rule of rules) {
    if (rule.when && !rule.when(page, scope)) continue;
    const whole = weightOf(scope);
    const matches: Box[] = [];
    findMatches(scope, rule, whole * rule.maxShare, page, matches);
    const total = matches.reduce((sum, box) => sum + weightOf(box), 0);
    if (rule.maxTotalShare !== undefined && total > whole * rule.maxTotalShare) continue;
    for (const box of matches) drop(box, rule.name);
  }
}

/** As `findAll`, without a closure for each page and rule, since these walks are most of the rules' time. */
function findMatches(parent: Box, rule: Rule, maxWeight: number, page: Page, found: Box[]): void {
  for (const box of parent.children) {
    if (box.droppedBy) continue;
    if (rule.matches(box) && weightOf(box) <= maxWeight && mayDrop(box, rule, page)) found.push(box);
    else if (box.children.length > 0) findMatches(box, rule, maxWeight, page, found);
  }
}

function mayDrop(box: Box, rule: Rule, page: Page): boolean {
  if (page.spine.has(box) || isDataCell(box)) return false;
  return rule.cutsSentences === true || !isInSentence(box);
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
