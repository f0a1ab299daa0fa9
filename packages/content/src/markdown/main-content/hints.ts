import type { Element } from 'domhandler';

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
  section: 'section sect refsect refentry chapter appendix',
} as const;

export type Hint = keyof typeof VOCABULARY;
export type Hints = ReadonlySet<Hint>;

const HINT_BY_WORD = new Map(
  Object.entries(VOCABULARY).flatMap(([hint, words]) => words.split(' ').map((word) => [word, hint as Hint] as const)),
);
const NO_HINTS: Hints = new Set();

/** Classes that tell a state, a post's subject or a style, not what the element is: `has-sidebar`, `tag-cookies`. */
const NOT_A_NAME = /^(?:has|no|with|without|is|tag|category|text|bg)-|[:[]/;
/** A word stands between separators or starts with a capital. It may end in a digit; more digits make a hash. */
const WORD =
  /(?<![A-Za-z\d])[A-Z]{2,}(?![A-Za-z\d])|(?:(?<![A-Za-z\d])[a-z]|(?<![A-Z\d])[A-Z])[a-z]+(?=\d?(?![a-z\d]))/g;
/** The id of one of these is made from the text, so that links can point at it: `<section id="comments">`. */
const LINK_TARGET = /^(?:h[1-6]|section|dt|dd|dl|a|p|li|span|table|tr|td)$/;
const DOCBOOK_ID = /^[A-Z\d-]+$/;

/** Reads the hints of one page's elements. Pages repeat their classes, so each is split once. */
export class HintReader {
  readonly #cache = new Map<string, Hints>();

  of({ name, attribs }: Element): Hints {
    const byClass = attribs.class ? this.#read(attribs.class) : NO_HINTS;
    if (!attribs.id || LINK_TARGET.test(name) || byClass.has('section') || DOCBOOK_ID.test(attribs.id)) return byClass;
    return union(byClass, this.#read(attribs.id));
  }

  #read(names: string): Hints {
    let hints = this.#cache.get(names);
    if (hints) return hints;
    if (names.includes(' ')) {
      hints = NO_HINTS;
      for (const name of names.split(' ')) hints = union(hints, this.#read(name));
    } else {
      hints = hintsIn(names);
    }
    this.#cache.set(names, hints);
    return hints;
  }
}

function union(first: Hints, second: Hints): Hints {
  if (first.size === 0) return second;
  return second.size === 0 ? first : new Set([...first, ...second]);
}

function hintsIn(name: string): Hints {
  if (NOT_A_NAME.test(name)) return NO_HINTS;
  const hints = (name.match(WORD) ?? []).flatMap((word) => HINT_BY_WORD.get(word.toLowerCase()) ?? []);
  return hints.length > 0 ? new Set(hints) : NO_HINTS;
}
