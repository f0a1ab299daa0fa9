// Decides whether to believe what a site answered in a round. It uses no words of any language, and no clock: an
// expired login looks the same every night.
import type { HoldCause } from '../model/round.ts';
import { authorityOf, type Url, withoutWww } from '../model/url.ts';
import type { Visit } from '../model/visit.ts';

/** The share of a site's pages that holds it when they turn into a password form, or into one and the same text. */
const LOGIN_SHARE = 0.1;
const SAME_TEXT_SHARE = 0.25;
/** Fewer pages than this may well come to have one text, such as "sold out". */
const MIN_SAME_TEXT = 3;
/** A small site may delete most of its pages in one day, and is believed if any page is new or stays as it was. */
const MIN_VANISHED = 10;
/** A page has lost most of its text when less than this share is left. A very short page has nothing to lose. */
const SHARE_OF_TEXT_LEFT = 1 / 3;
const MIN_WORDS = 20;

/**
 * How a round lost a page that was good. `same-text`: it now has the text of a page from which it differed. `emptied`:
 * most of its text is gone, or every link into its site. `hidden`: it was not requested, since the way to it was lost.
 */
export type Loss = 'failed' | 'hidden' | 'login' | 'same-text' | 'emptied' | 'vanished';

/**
 * A site's last good pages that the round says something of, and how many of them it lost in each way. `added` counts
 * the different texts of its new pages, and `unchanged` the good pages that are as they were.
 */
export type SiteTally = Record<Loss | 'pages' | 'added' | 'unchanged', number>;

export function emptyTally(): SiteTally {
  return { pages: 0, added: 0, unchanged: 0, failed: 0, hidden: 0, login: 0, 'same-text': 0, emptied: 0, vanished: 0 };
}

/** The unit that is judged. Two ports of one host are two programs, and fail apart. */
export function judgedSiteOf(url: Url): string {
  return withoutWww(authorityOf(url));
}

/** A page or file of the crawl's own sites that was read. */
export function isGoodPage({ outcome, external, asset, soft404 }: Visit): boolean {
  return outcome === 'ok' && !external && !asset && !soft404;
}

export function hasLostItsText(before: Visit, after: Visit): boolean {
  if (before.words === undefined || after.words === undefined) return false;
  return before.words >= MIN_WORDS && after.words < before.words * SHARE_OF_TEXT_LEFT;
}

export function lostPagesOf({ failed, hidden, login, 'same-text': sameText, emptied, vanished }: SiteTally): number {
  return failed + hidden + login + sameText + emptied + vanished;
}

/** Why a site is to be held, if it is. */
export function causeOfHold(tally: SiteTally, { hasCredentials }: { hasCredentials: boolean }): HoldCause | undefined {
  const { pages, added, unchanged, failed, login, 'same-text': sameText, emptied, vanished } = tally;
  // A visitor who is signed in is not asked for a password, so the session has ended, however late in the round.
  if (hasCredentials && login > 0) return 'login';
  // A session can also end in the middle of a round, so these need no majority.
  if (login >= 2 && login >= pages * LOGIN_SHARE) return 'login';
  if (sameText >= MIN_SAME_TEXT && sameText >= pages * SAME_TEXT_SHARE) return 'notice';

  const lost = lostPagesOf(tally);
  if (lost * 2 <= pages) return undefined;
  // A site that gained more pages than it lost was rebuilt, or is back from a notice that was kept as a round.
  if (lost === vanished && added > vanished) return undefined;
  const isSuspect = vanished >= MIN_VANISHED || vanished === pages || unchanged + added === 0;
  if (lost === vanished) return isSuspect ? 'vanished' : undefined;
  // The pages that vanished or were hidden were most often linked from the few that did something else, so those are the cause.
  if (login > 0 && login >= failed) return 'login';
  return failed >= sameText + emptied ? 'outage' : 'notice';
}
