import { codeAt } from '../../strings.ts';
import type { Element } from '../../tree/nodes.ts';

/** What the words in a class or id say about an element. To teach the rules a word, add it here. */
const VOCABULARY = {
  consent: 'cookie cookies consent gdpr onetrust cookiebot',
  breadcrumbs: 'breadcrumb breadcrumbs navheader navfooter pagination pager',
  navigation: 'nav navbar navigation menu megamenu skip toolbar',
  footer: 'footer copyright',
  sidebar: 'sidebar',
  overlay: 'modal popup popover drawer lightbox',
  sharing: 'share sharing sharedaddy social',
  promotion: 'newsletter subscribe signup ad ads advert advertisement',
  callToAction: 'promo cta',
  related: 'related recommended recommendations similar upsell upsells recirculation trending',
  byline: 'byline bio meta tags credit',
  control: 'btn button buttons actions controls dropdown filter filters facet facets sort form feedback',
  smallPrint: 'disclaimer disclaimers disclosure legal',
  contents: 'toc',
  comments: 'comment comments commentlist respond disqus',
  reviews: 'review reviews ratings',
  poster: 'signature postprofile profile extras flair reputation badges reactions userinfo avatar vote votes stats',
  forum: 'forum forums postbit postbody',
  note: 'footnote footnotes admonition note callout warning tip caution danger important sidenote',
  panel: 'tab tabs tabpanel tabbed panel pane accordion collapse collapsible faq faqs answer toggle spoiler',
  formula: 'math katex mathjax mathml',
  manual: 'docs documentation docbook sphinxsidebar toctree headerlink titlepage refnamediv rst',
  hiding: 'hidden hide none sr reader visuallyhidden',
  section: 'section sect refsect refentry chapter appendix',
} as const;

/** A set of hints, as bits. There is room for 32. */
export type Hints = number;

/** No word gives `markup`: the element has a role, or a tag that names a part of a page. */
export const HINT = Object.fromEntries(
  [...Object.keys(VOCABULARY), 'markup'].map((name, index) => [name, 1 << index]),
) as Record<keyof typeof VOCABULARY | 'markup', Hints>;

export function hasHint(box: { hints: Hints } | undefined, hint: Hints): boolean {
  return box !== undefined && (box.hints & hint) !== 0;
}

/** Classes that tell a state, a post's subject or a style, not what the element is: `has-sidebar`, `tag-cookies`. */
const NOT_A_NAME = /(?:has|no|with|without|is|tag|category|text|bg)-|\S*[:[]/y;
/** A word stands between separators or starts with a capital. It may end in a digit; more digits make a hash. */
const WORD =
  /(?<![A-Za-z\d])[A-Z]{2,}(?![A-Za-z\d])|(?:(?<![A-Za-z\d])[a-z]|(?<![A-Z\d])[A-Z])[a-z]+(?=\d?(?![a-z\d]))/y;
/** The id of one of these is made from the text, so that links can point at it: `<section id="comments">`. */
const LINK_TARGET = /^(?:h[1-6]|section|dt|dd|dl|a|p|li|span|table|tr|td)$/;
const DOCBOOK_ID = /^[A-Z\d-]+$/;
const LOWER_CASE_BIT = 0x20;

const addToHash = (hash: number, letter: number): number => (Math.imul(hash, 37) + letter) & 0x3fffffff;
const hashOf = (word: string): number => Buffer.from(word).reduce(addToHash, 0);

/** By hash, so that the many words that say nothing never become strings. */
const WORDS = new Map<number, { word: string; hint: Hints }>();
for (const [name, words] of Object.entries(VOCABULARY)) {
  for (const word of words.split(' ')) WORDS.set(hashOf(word), { word, hint: HINT[name as keyof typeof HINT] });
}

/** What an element's attributes say about it. */
export function hintsOf(element: Element): Hints {
  let hints = element.className === undefined ? 0 : hintsInNames(element.className);
  for (const attribute of element.attributes) {
    const { name } = attribute;
    if (name === 'role') hints |= HINT.markup;
    else if (name === 'hidden' || name === 'aria-hidden' || name === 'style') hints |= HINT.hiding;
    else if (name === 'id' && !(hints & HINT.section)) hints |= hintsInId(element.name, attribute.value);
  }
  return hints;
}

function hintsInId(tag: string, id: string): Hints {
  const hints = hintsInNames(id);
  return hints === 0 || LINK_TARGET.test(tag) || DOCBOOK_ID.test(id) ? 0 : hints;
}

/** `names` are parted by white space. This finds where words may be, and `hintOfWord` judges those that it knows. */
function hintsInNames(names: string): Hints {
  let hints = 0;
  /** The hints of the name that is being read. */
  let pending = 0;
  let nameStart = 0;
  let wordStart = 0;
  let hash = 0;
  let previous = 0;
  const end = names.length;
  for (let at = 0; at <= end; at++) {
    const code = at < end ? codeAt(names, at) : 0;
    const letter = code | LOWER_CASE_BIT;
    const isLetter = letter >= 0x61 && letter <= 0x7a;
    if (!isLetter || (code !== letter && previous & LOWER_CASE_BIT)) {
      if (at - wordStart > 1) pending |= hintOfWord(names, wordStart, hash);
      wordStart = isLetter ? at : at + 1;
      hash = 0;
    }
    if (isLetter) hash = addToHash(hash, letter);
    previous = code;
    if (code > 0x20) continue;
    if (pending !== 0 && isName(names, nameStart)) hints |= pending;
    pending = 0;
    nameStart = at + 1;
  }
  return hints;
}

function isName(names: string, start: number): boolean {
  NOT_A_NAME.lastIndex = start;
  return !NOT_A_NAME.test(names);
}

function hintOfWord(names: string, start: number, hash: number): Hints {
  const known = WORDS.get(hash);
  if (known === undefined) return 0;
  WORD.lastIndex = start;
  return WORD.test(names) && names.slice(start, WORD.lastIndex).toLowerCase() === known.word ? known.hint : 0;
}
