import type { Element } from '../../tree/nodes.ts';
import { WordFinder } from './word-finder.ts';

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
  comments:
    'comment comments commentlist respond disqus kommentar kommentare commentaire commentaires comentario comentarios commenti komentarze reacties',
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

/** No word gives these. With `markup`, the element has a role, a microdata type, or a tag that names a part of a page. */
const FROM_MARKUP = ['markup', 'heading', 'h1'] as const;

export const HINT = Object.fromEntries(
  [...Object.keys(VOCABULARY), ...FROM_MARKUP].map((name, index) => [name, 1 << index]),
) as Record<keyof typeof VOCABULARY | (typeof FROM_MARKUP)[number], Hints>;

export function hasHint(box: { hints: Hints } | undefined, hint: Hints): boolean {
  return box !== undefined && (box.hints & hint) !== 0;
}

/** Classes that tell a state, a post's subject or a style, not what the element is: `has-sidebar`, `tag-cookies`. */
const NOT_A_NAME = /(?:^|\s)(?:has|no|with|without|is|tag|category|text|bg)-|[:[]/;
/** The id of one of these is made from the text, so that links can point at it: `<section id="comments">`. */
const LINK_TARGET = /^(?:h[1-6]|section|dt|dd|dl|a|p|li|span|table|tr|td)$/;
const DOCBOOK_ID = /^[A-Z\d-]+$/;

const HINT_BY_WORD = new Map<string, Hints>();
for (const [name, words] of Object.entries(VOCABULARY)) {
  for (const word of words.split(' ')) HINT_BY_WORD.set(word, HINT[name as keyof typeof HINT]);
}
const KNOWN_WORDS = new WordFinder(HINT_BY_WORD);

/** Reads the hints of one page's elements. Pages repeat their classes, so each is searched once. */
export class HintReader {
  readonly #byClass = new Map<string, Hints>();

  of(element: Element): Hints {
    let hints = element.className === undefined ? 0 : this.#ofClass(element.className);
    for (const attribute of element.attributes) {
      const { name } = attribute;
      if (name === 'role' || name === 'itemtype') hints |= HINT.markup;
      else if (name === 'hidden' || name === 'aria-hidden' || name === 'style') hints |= HINT.hiding;
      else if (name === 'id' && !(hints & HINT.section)) hints |= hintsInId(element.name, attribute.value);
    }
    return hints;
  }

  #ofClass(names: string): Hints {
    let hints = this.#byClass.get(names);
    if (hints === undefined) {
      hints = findInClasses(KNOWN_WORDS, names);
      this.#byClass.set(names, hints);
    }
    return hints;
  }
}

function hintsInId(tag: string, id: string): Hints {
  const hints = findInClasses(KNOWN_WORDS, id);
  return hints === 0 || LINK_TARGET.test(tag) || DOCBOOK_ID.test(id) ? 0 : hints;
}

/** The bits of the words that `finder` knows in a `class` attribute. */
export function findInClasses(finder: WordFinder, names: string): number {
  const all = finder.find(names);
  if (all === 0 || !NOT_A_NAME.test(names)) return all;
  return names.split(/\s+/).reduce((bits, name) => (NOT_A_NAME.test(name) ? bits : bits | finder.find(name)), 0);
}
